"""A line for each finding."""

from embedlint.output.summary import closing_lines
from embedlint.output.terminal import SEVERITY_COLOURS, Terminal, escape
from embedlint.results import Finding, Result


def render(result: Result, terminal: Terminal) -> str:
    return (
        "\n".join([*(line(finding, terminal) for finding in result.findings), *closing_lines(result, terminal)]) + "\n"
    )


def line(finding: Finding, terminal: Terminal) -> str:
    place = terminal.paint(f"{escape(finding.path)}:{finding.line}:{finding.column}:", "bold")
    return f"{place} {terminal.paint(tag(finding), SEVERITY_COLOURS[finding.severity])} {escape(finding.message)}"


def tag(finding: Finding) -> str:
    return f"{finding.severity}[{escape(finding.rule)}]"
