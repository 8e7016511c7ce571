"""The DuckDB engine."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from embedlint.core.errors import EmbedlintError
from embedlint.evidence.data.bad_rows import find_bad_row
from embedlint.evidence.data.copies import unpacked, with_plain_lines
from embedlint.evidence.data.dialect import Dialect, find_dialects
from embedlint.evidence.data.duck_files import connect, explain, file_list, lines_of
from embedlint.evidence.data.engine import Engine, EngineOptions, Field, Kind, Row, quoted
from embedlint.evidence.data.files import DataFormat, Dataset, is_url

# Sorting a short list costs more than all else that is done with it, so only long ones are sorted. DuckDB's hash can be
# linear (hash(6) + hash(6) = hash(0) + hash(12)), so it is salted and taken again before it is summed.
FUNCTIONS = """
CREATE MACRO salted(item) AS hash(xor(hash(item), 11400714819323198485::UBIGINT));
CREATE MACRO fingerprint(items) AS hash(list_sum(list_transform(items, lambda item: salted(item))));
CREATE MACRO pairs(ids, weights) AS list_transform(ids, lambda id, place: {'id': id, 'weight': weights[place]});
CREATE MACRO sorted_repeats(items) AS list_filter(items, lambda item, place: place > 1 AND items[place - 1] = item);
CREATE MACRO repeats(items) AS CASE
    WHEN len(items) <= 128 THEN list_sort(list_filter(items, lambda item, place: list_position(items, item) < place))
    ELSE list_transform([list_sort(items)], lambda sorted: sorted_repeats(sorted))[1] END;
"""
# In JSON these are strings, and they stay as written.
GUESSED_TYPES = r"\b(DATE|UUID|TIME(STAMP)?(_NS| WITH TIME ZONE)?)(?=[\[,)]|$)"
INTEGERS = [sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint", "hugeint")]
KINDS = {
    **dict.fromkeys(INTEGERS, Kind.INTEGER),
    **dict.fromkeys(["float", "double", "decimal"], Kind.REAL),
    **dict.fromkeys(["varchar", "blob", "uuid", "enum", "boolean", "date", "null", '"null"'], Kind.STRING),
}


@contextmanager
def start(options: EngineOptions, scratch: Path, on_progress: Callable[[float], None] | None) -> Iterator[Engine]:
    try:
        with connect(scratch, options.memory_limit) as connection, ThreadPoolExecutor(1) as worker:
            connection.execute(f"{FUNCTIONS} SET enable_progress_bar = {on_progress is not None}")
            yield DuckDB(connection, worker, scratch, on_progress)
    except duckdb.Error as error:
        raise EmbedlintError(explain(error)) from error


class DuckDB:
    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        worker: Executor,
        scratch: Path,
        on_progress: Callable[[float], None] | None,
    ) -> None:
        self._connection = connection
        self._worker = worker
        self._scratch = scratch
        self._on_progress = on_progress
        self._objects: dict[str, str] = {}

    def open(self, dataset: Dataset, notes: list[str]) -> list[Field]:
        scan = self._scan(dataset, notes)
        table = self._connection.sql(scan)
        leaves = list(_leaves([], list(zip(table.columns, table.types, strict=True))))
        fields, values = [], []
        for place, (path, column_type) in enumerate(leaves):
            field, value = _field(path, column_type, f"f{place}", dataset.format)
            fields.append(field)
            values.append(f"{value} AS {field.alias}")
        self.define("source", f"SELECT {', '.join(values)} FROM ({scan}) AS file")
        return fields

    def define(self, name: str, query: str) -> None:
        self._create("VIEW", name, query)

    def store(self, name: str, query: str) -> None:
        self._create("TABLE", name, query)

    def fetch(self, query: str) -> list[Row]:
        return self._run(lambda: self._connection.execute(query).fetchall())

    def fetch_columns(self, query: str) -> list[Any]:
        """One NumPy array for each column."""
        return self._run(lambda: list(self._connection.execute(query).fetchnumpy().values()))

    def _run(self, query: Callable[[], list[Any]]) -> list[Any]:
        """Runs a query on another thread, since the thread that runs one does not hear Ctrl-C until it ends."""
        rows = self._worker.submit(query)
        try:
            while wait([rows], timeout=0.1).not_done:
                if self._on_progress:
                    self._on_progress(max(self._connection.query_progress(), 0) / 100)
        finally:
            if not rows.done():
                self._connection.interrupt()
        return rows.result()

    def _create(self, kind: str, name: str, query: str) -> None:
        if name in self._objects:
            self.fetch(f"DROP {self._objects.pop(name)} {name}")
        self.fetch(f"CREATE TEMP {kind} {name} AS {query}")
        self._objects[name] = kind

    def _scan(self, dataset: Dataset, notes: list[str]) -> str:
        if url := next(filter(is_url, dataset.paths), None):
            raise EmbedlintError(f"{url}: DuckDB reads local files only here; copy the data, or use --engine spark")
        copies = {path: unpacked(path, self._scratch) for path in dataset.paths}
        if dataset.format is DataFormat.PARQUET:
            files = file_list(copies.values())
            return f"FROM read_parquet({files}, union_by_name = true, hive_partitioning = false)"
        if dataset.format is DataFormat.JSON:
            return self._scan_json(file_list(copies.values()))
        copies = {
            path: with_plain_lines(self.fetch, copy, dataset.encoding, self._scratch) for path, copy in copies.items()
        }
        dialects = find_dialects(self._connection, dataset, copies, notes)
        for dialect, paths in dialects.items():
            for path in paths:
                self._check_rows(path, copies[path], dialect, dataset)
        return " UNION ALL BY NAME ".join(
            _scan_delimited([copies[path] for path in paths], dialect, dataset) for dialect, paths in dialects.items()
        )

    def _check_rows(self, path: str, copy: str, dialect: Dialect, dataset: Dataset) -> None:
        """Checks that every line is read. If a bad row starts the last 8 MB block, DuckDB drops it all in silence."""
        lines = f"{lines_of(copy, dataset.encoding)} OFFSET {dialect.titles}"
        rows = _scan_delimited([copy], dialect, dataset)
        count = "COUNT(*)" if len(dialect.names) > 1 else "COUNT(#1)"  # in a lone column, a blank line is a row
        line_ends = r"SUM(len(regexp_extract_all(concat_ws(',', *COLUMNS(*)), '[\r\n]+')))"  # within quoted values
        expected = self.fetch(f"SELECT COUNT(line) - {int(dialect.header)} FROM ({lines})")
        with suppress(duckdb.InvalidInputException):
            if any(self.fetch(f"SELECT {read} {rows}") == expected for read in (count, f"{count} + {line_ends}")):
                return
        text = (line or "" for (line,) in iter(self._connection.execute(lines).fetchone, None))
        if fault := find_bad_row(text, dialect):
            raise EmbedlintError(f"{path}: {fault}")

    def _scan_json(self, files: str) -> str:
        """Types come from every row, once: a sample would round a late 1.5 and miss a late key."""
        scan = f"FROM read_json({files}, hive_partitioning = false"
        sniff = f"{scan}, sample_size = -1, maximum_sample_files = -1, field_appearance_threshold = 0"
        table = self._connection.sql(f"{sniff})")
        if table.columns == ["json"] and table.types[0].id == "map":  # what DuckDB makes of over 200 keys of one type
            table = self._connection.sql(f"{sniff}, map_inference_threshold = -1)")
        if table.columns == ["json"]:
            raise EmbedlintError(
                "each line of JSON must be an object, with no empty key and no two that differ only in case"
            )
        types = (re.sub(GUESSED_TYPES, "VARCHAR", str(column_type)) for column_type in table.types)
        columns = ", ".join(f"{quoted(name)}: {quoted(text)}" for name, text in zip(table.columns, types, strict=True))
        return f"{scan}, records = true, format = 'auto', columns = {{{columns}}})"


def _scan_delimited(paths: list[str], dialect: Dialect, dataset: Dataset) -> str:
    columns = ", ".join(f"{quoted(name)}: 'VARCHAR'" for name in dialect.names)
    return (
        f"FROM read_csv({file_list(paths)}, columns = {{{columns}}}, auto_detect = false, hive_partitioning = false, "
        f"delim = {quoted(dialect.delimiter)}, quote = {quoted(dialect.quote)}, escape = {quoted(dialect.escape)}, "
        f"skip = {dialect.titles}, header = {dialect.header}, encoding = '{dataset.encoding}', "
        f"allow_quoted_nulls = {len(dialect.names) > 1})"
    )


def _leaves(parents: list[str], members: list[tuple[str, Any]]) -> Iterator[tuple[list[str], Any]]:
    for name, member_type in members:
        if member_type.id == "struct":
            yield from _leaves([*parents, name], member_type.children)
        else:
            yield [*parents, name], member_type


def _field(path: list[str], column_type: Any, alias: str, file_format: DataFormat) -> tuple[Field, str]:
    """The field, and the SQL that gives its value: a string as VARCHAR, whatever DuckDB took it for."""
    value = ".".join('"' + name.replace('"', '""') + '"' for name in ["file", *path])
    is_list = column_type.id in ("list", "array")
    element = column_type.children[0][1] if is_list else column_type
    kind = Kind.TEXT if file_format is DataFormat.DELIMITED else KINDS.get(element.id, Kind.OTHER)
    if str(element) == "JSON":  # values of mixed types
        kind = Kind.TEXT
        value = f"list_transform({value}, lambda item: item ->> '$')" if is_list else f"({value} ->> '$')"
    elif kind is Kind.STRING:
        value = f"CAST({value} AS VARCHAR{'[]' * is_list})"
    return Field(".".join(path), alias, str(column_type).lower(), kind, is_list), value
