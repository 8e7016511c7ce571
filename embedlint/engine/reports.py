"""A table's facts as plain data."""

from embedlint.engine.facts import FeatureFacts, TableFacts
from embedlint.model import Table
from embedlint.results import FeatureReport, Location, TableReport


def report_table(facts: TableFacts, verdict: str | None) -> TableReport:
    table = facts.declared
    name_at = Location.of(table.name_span)
    capacity, entropy = facts.capacity, facts.entropy
    judged = facts.min_d is not None or verdict == "under"
    return TableReport(
        path=name_at.path,
        line=name_at.line,
        name=table.name,
        rows=facts.rows,
        d=facts.d,
        s=facts.s,
        capacity_bits=capacity,
        bytes=facts.bytes,
        training_bytes=facts.training_bytes,
        min_d=facts.floor if judged else None,
        headroom=capacity / entropy if judged and capacity and entropy else None,
        verdict=verdict or ("ok" if facts.resolved else "unknown"),
        features=tuple(map(_report_feature, facts.features)),
        entropy_bits=entropy if judged else None,
        dtype=facts.dtype,
        reserved=facts.reserved,
        role=table.role,
        tie=table.tie,
        model=facts.context.model.name,
        missing=None if facts.resolved else facts.missing or (None if facts.features else "a feature"),
        assumed=tuple(dict.fromkeys(str(value.assumed) for value in facts.assumptions)),
        declaration=Location.of(table.span),
        name_at=name_at,
        d_at=Location.of(table.d.span) if table.d.span else None,
        size_assumed=bool(facts.assumptions) and _size_is_assumed(table),
    )


def _size_is_assumed(table: Table) -> bool:
    rows = [table.rows] if table.rows else [table.reserved, *(feature.n for feature in table.features)]
    return any(value.assumed for value in (table.d, table.s, *rows))


def _report_feature(facts: FeatureFacts) -> FeatureReport:
    largest_k = facts.largest_k if facts.k is None else None
    declaration = Location.of(facts.declared.span)
    return FeatureReport(facts.name, facts.n, facts.k, facts.t, facts.entropy, facts.hashed, largest_k, declaration)
