"""Results to text. Each format is a module of `check` or `report` with `render(result, terminal) -> str`."""

CHECK_FORMATS = ("full", "concise", "json", "github", "sarif", "gitlab", "junit")
REPORT_FORMATS = ("text", "json", "markdown", "csv", "html")
JSON_VERSION = 1
