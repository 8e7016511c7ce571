"""Rules listed, and explained in Markdown that also reads well in a terminal."""

import re

from embedlint.engine.rules import Rule
from embedlint.output.terminal import SEVERITY_COLOURS, Terminal, align, display_width, escape

# A paragraph or an item of a list. Fenced code, tables and indented lines keep their line ends.
_BLOCK = re.compile(r"(?s:```.*?```)|(?m:^)(?P<prose>[^\s|].*\n(?:(?![-*|]|```|\d+\.)\S.*\n)*)")


def listing(rules: list[Rule], terminal: Terminal) -> str:
    specs = [rule.spec for rule in rules]
    severities = (terminal.paint(spec.severity, SEVERITY_COLOURS[spec.severity]) for spec in specs)
    rows = align([[escape(rule.name), severity, "-"] for rule, severity in zip(rules, severities, strict=True)], (0, 1))
    taken = display_width(rows[0]) - 1
    return "".join(
        f"{row[:-1]}{terminal.wrap(escape(spec.summary), taken, taken)}\n"
        for row, spec in zip(rows, specs, strict=True)
    )


def for_terminal(rules: list[Rule], terminal: Terminal) -> str:
    def refill(block: re.Match[str]) -> str:
        return terminal.wrap(block[0], indent=0) + "\n" if block["prose"] and terminal.width else block[0]

    return _BLOCK.sub(refill, "".join(f"{escape(line)}\n" for line in "\n".join(map(explain, rules)).splitlines()))


def explain(rule: Rule, heading: str = "#") -> str:
    spec = rule.spec
    parts = [f"{heading} {rule.name}", spec.summary, _standing(rule), spec.explanation.strip()]
    if spec.options:
        parts.append("Options: " + ", ".join(f"`{name}` ({_written(rule, name)})" for name in spec.options) + ".")
    for title, examples in (("Fires on:", spec.examples.failing), ("Passes:", spec.examples.passing)):
        if examples and isinstance(examples[0], str):
            parts += [title, f"```yaml\n{examples[0].rstrip()}\n```"]
    return "\n\n".join(filter(None, parts)) + "\n"


def _standing(rule: Rule) -> str:
    spec = rule.spec
    fixable = " It can offer a fix." * any(case.fix for case in spec.cases)
    raised = " The engine raises it." * bool(spec.raised_on)
    required = " It cannot be deselected, suppressed or baselined." * spec.required
    return f"Default: {spec.severity}.{fixable}{raised}{required}"


def _written(rule: Rule, option: str) -> str:
    span = rule.place(("options", option))
    return span.source.text[span.start : span.end]
