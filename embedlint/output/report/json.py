"""Tables as JSON."""

from typing import Any

from embedlint.output import JSON_VERSION
from embedlint.output.json_text import dump
from embedlint.output.terminal import Terminal
from embedlint.results import FeatureReport, Result, TableReport

_TABLE_FIELDS = TableReport._fields[: TableReport._fields.index("declaration")]
_FEATURE_FIELDS = FeatureReport._fields[: FeatureReport._fields.index("declaration")]


def render(result: Result, terminal: Terminal) -> str:
    tables = list(map(as_json, result.tables))
    return dump({"version": JSON_VERSION, "tables": tables, "summary": result.summary._asdict()})


def as_json(table: TableReport) -> dict[str, Any]:
    features = [dict(zip(_FEATURE_FIELDS, feature, strict=False)) for feature in table.features]
    return dict(zip(_TABLE_FIELDS, table, strict=False), features=features)
