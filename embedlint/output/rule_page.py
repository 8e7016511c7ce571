"""A rule explained, in Markdown that also reads well in a terminal."""

from embedlint.engine.rules import Rule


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
