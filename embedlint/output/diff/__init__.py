"""The formats of `embedlint diff`, each a module with `render(diff, terminal) -> str`."""

FORMATS = ("text", "json", "markdown")
