"""A DuckDB connection that keeps to this machine, and the way files are handed to it."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

import duckdb

from embedlint.evidence.data.engine import quoted

# DuckDB's limit covers its buffers. Python, the readers and the allocator need the rest.
BUFFER_SHARE = 0.6
LONGEST_LINE = 2_000_000  # DuckDB's own limit, in bytes


def connect(scratch: Path, memory_limit: int | None = None) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(scratch / "spill"),
            "preserve_insertion_order": False,
            "enable_external_file_cache": False,
        }
    )
    connection.execute("SET enable_progress_bar_print = false")
    if memory_limit is not None:
        connection.execute(f"SET memory_limit = '{int(memory_limit * BUFFER_SHARE)}B'")
    return connection


def file_name(path: str) -> str:
    """SQL for exactly this file: DuckDB takes `day[1].csv` for a glob."""
    return quoted(glob.escape(os.path.abspath(path)))


def file_list(paths: Iterable[str]) -> str:
    return f"[{', '.join(map(file_name, paths))}]"


def lines_of(path: str, encoding: str) -> str:
    """SQL for each `line` of a file, in order. An empty one is null."""
    return (
        f"FROM read_csv({file_name(path)}, columns = {{line: 'VARCHAR'}}, encoding = '{encoding}', delim = '', "
        "quote = '', escape = '', header = false, auto_detect = false, hive_partitioning = false, parallel = false)"
    )


def explain(error: duckdb.Error) -> str:
    """What to tell the user. It goes by the class of the error, since DuckDB's wording may change."""
    if isinstance(error, duckdb.OutOfMemoryException):
        return "out of memory or of temporary space; raise --memory-limit, or set TMPDIR to a larger disk"
    cause = " ".join(str(error).split())
    advice = "if the file is text, save it as UTF-8, or name a CSV file's encoding with --encoding"
    return f"{cause} ({advice})" if isinstance(error, duckdb.InvalidInputException) else cause
