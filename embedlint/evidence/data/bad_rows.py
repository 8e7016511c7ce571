"""Finds the first bad row of a CSV or TSV file, so that the error can give its line.

DuckDB's `store_rejects` would tell, but it holds about 1 KB for every bad row, whatever the memory limit.
"""

import csv
from collections.abc import Iterable

from embedlint.core.units import plural
from embedlint.evidence.data.dialect import Dialect


def find_bad_row(lines: Iterable[str], dialect: Dialect) -> str | None:
    """The first fault below the titles. As in DuckDB, a space beside a quote and extra empty values are allowed."""
    reader = csv.reader(
        (line.replace(dialect.delimiter, "\x1f").replace('" ', '"') for line in lines),
        delimiter="\x1f",  # `csv` takes only one character
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar="\\" if dialect.escape == "\\" else None,
        skipinitialspace=True,
        strict=True,
    )
    columns, line = len(dialect.names), dialect.titles + 1
    try:
        for values in reader:
            if 0 < len(values) < columns or any(values[columns:]):
                counts = f"{plural(len(values), 'value')}, but the table has {plural(columns, 'column')}"
                return f"line {line} has {counts}; correct or delete that line"
            line = dialect.titles + reader.line_num + 1
    except csv.Error:
        return f'line {line} has a quote that is not closed where its value ends; close it, or write a quote as ""'
    return None
