"""Finds how a CSV or TSV file is written, from its first lines. DuckDB then reads it strictly, with those options.

DuckDB's own sniffer is asked only about quotes. Left to choose the rest, it makes a ragged file fit by skipping rows
or by reading each line as one value, and it takes a title for the header and a lone column of `a|b|c` for three.
"""

import csv
import re
from dataclasses import dataclass
from statistics import multimode

import duckdb

from embedlint.core.errors import EmbedlintError
from embedlint.evidence.data.duck_files import LONGEST_LINE, file_name, lines_of
from embedlint.evidence.data.files import Dataset

HEAD_LINES = 200
SNIFFED_LINES = 2048
MOST_TITLES = 20
DELIMITERS = ("\t", "::", ",", ";", "|")  # where several fit equally well, the first wins
NUMBERS = re.compile(r"[\[({\s+-]*\d[\d\s.,|;\])}+-]*")
HEX = re.compile(r"(?i)0x[0-9a-f]+|[0-9a-f][0-9a-f-]{2,}")

Record = list[str]


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str
    escape: str
    titles: int  # lines above the table
    header: bool
    names: tuple[str, ...]
    multiline: bool  # a quoted value holds a line end


def find_dialects(
    connection: duckdb.DuckDBPyConnection, dataset: Dataset, copies: dict[str, str], notes: list[str]
) -> dict[Dialect, list[str]]:
    """The paths that hold anything, by dialect. `copies` gives the file to read for each path."""
    groups: dict[Dialect, list[str]] = {}
    for path, copy in copies.items():
        if dialect := _dialect_of(connection, copy, dataset):
            groups.setdefault(dialect, []).append(path)
    if not groups:
        raise EmbedlintError(f"{dataset.paths[0]}: the file is empty")
    first, first_paths = next(iter(groups.items()))
    for dialect, paths in groups.items():
        if differing := {name.lower() for name in dialect.names} ^ {name.lower() for name in first.names}:
            raise EmbedlintError(
                f"{first_paths[0]} and {paths[0]} have different columns ({', '.join(sorted(differing)[:5])}); "
                "profile them one at a time"
            )
        if dialect.titles:
            notes.append(f"{paths[0]}: the table starts on line {dialect.titles + 1}; the lines above it were skipped")
    return groups


def _dialect_of(connection: duckdb.DuckDBPyConnection, path: str, dataset: Dataset) -> Dialect | None:
    head = connection.execute(f"{lines_of(path, dataset.encoding)} LIMIT {HEAD_LINES}").fetchall()
    lines = [line or "" for (line,) in head]
    if not any(map(str.strip, lines)):
        return None
    delimiter = _delimiter([line for line in lines if line.strip()])
    quote, escape = _quoting(connection, path, dataset.encoding, delimiter)
    records = _records(lines, delimiter, quoted=bool(quote))
    titles = _count_titles(records)
    first, *below = records[titles:]
    header = _is_header(first, below) if dataset.header is None else dataset.header
    names = _names(first if header else [""] * len(first))
    return Dialect(delimiter, quote, escape, titles, header, names, len(records) < len(lines))


def _records(lines: list[str], delimiter: str, quoted: bool) -> list[Record]:
    csv.field_size_limit(LONGEST_LINE * HEAD_LINES)
    if delimiter == "::":  # `csv` takes only one character
        lines, delimiter = [line.replace("::", "\x1f") for line in lines], "\x1f"
    return list(csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE))


def _delimiter(lines: list[str]) -> str:
    """The delimiter that gives the most lines the same number of columns."""

    def even_share(delimiter: str) -> float:
        records = _records(lines, delimiter, quoted=delimiter not in ("\t", "::"))
        header = records[_count_titles(records)]
        if len(header) == 1 or (delimiter == "|" and not re.search(r"[| ]", lines[0])):
            return 0  # one word above `a|b|c` names a column of bags, and is no title
        share = sum(len(record) == len(header) for record in records) / len(records)
        return 0 if delimiter in ("|", "::") and share <= 0.5 else share

    best = max(DELIMITERS, key=even_share)
    return best if even_share(best) else ","


def _quoting(connection: duckdb.DuckDBPyConnection, path: str, encoding: str, delimiter: str) -> tuple[str, str]:
    """The quote and its escape. Between tabs or `::`, a quote is as often part of the value."""
    options = f"delim = '{delimiter}', encoding = '{encoding}', sample_size = {SNIFFED_LINES}, null_padding = true"
    sniffed = f"sniff_csv({file_name(path)}, {options}, comment = '', hive_partitioning = false)"
    quote, escape = connection.execute(f"SELECT Quote, Escape FROM {sniffed}").fetchall()[0]
    quote = "" if delimiter in ("\t", "::") and quote != '"' else '"'
    return quote, "\\" if escape == "\\" else quote


def _count_titles(records: list[Record]) -> int:
    """The leading lines that are blank, or that stop short of the table's width and stand above a header."""
    usual = max(multimode(len(record) for record in records if record))
    width = max(_filled_width(record) for record in records if len(record) == usual)
    if not any(map(_has_number, records)):  # nothing tells a header from a row, so only a lone cell is a title
        width = min(width, 2)
    start = next(place for place, record in enumerate(records) if record and _filled_width(record) >= width)
    first_cells = [cell for record in records[:start] for cell in record[:1]]
    if start <= MOST_TITLES and not _has_number(records[start] + first_cells):
        return start
    return next(place for place, record in enumerate(records) if record)


def _filled_width(record: Record) -> int:
    return max((place for place, cell in enumerate(record, 1) if cell.strip()), default=0)


def _has_number(record: Record) -> bool:
    return any(map(NUMBERS.fullmatch, record))


def _is_header(first: Record, below: list[Record]) -> bool:
    """Whether the first row names the columns. DuckDB would take any strings for names, even ids such as `u17`."""
    columns = zip(first, *(record for record in below if len(record) == len(first)), strict=True)
    return not _has_number(first) and not any(_is_id_like(top, list(filter(None, rest))) for top, *rest in columns)


def _is_id_like(cell: str, below: list[str]) -> bool:
    """Whether a cell has the form of the ids below it: hexadecimal, or the same text around another number."""
    if not (below and re.search(r"\d|^[a-f]{8}", cell)):
        return False
    if len({re.sub(r"\d+", "0", value) for value in (cell, *below)}) == 1:
        return True
    is_hex = all(map(HEX.fullmatch, (cell, *below))) and not all(map(NUMBERS.fullmatch, below))
    return is_hex and len(cell) >= min(6, *map(len, below))


def _names(cells: Record) -> tuple[str, ...]:
    names = [cell.strip() or f"column{place}" for place, cell in enumerate(cells)]
    folded = [name.lower() for name in names]
    return tuple(name if folded.index(name.lower()) == place else f"{name}_{place}" for place, name in enumerate(names))
