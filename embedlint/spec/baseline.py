"""The baseline file: findings that a team has accepted for now."""

from typing import Literal

from embedlint.spec.types import Severity, Strict


class Accepted(Strict):
    rule: str
    path: str
    """Relative to the baseline's folder."""
    table: str | None = None
    feature: str | None = None
    """Only where the finding has no table."""
    severity: Severity
    badness: float | None = None


class Baseline(Strict):
    version: Literal[1]
    findings: list[Accepted]
