"""Temporary copies of the files that an engine cannot read as they are."""

import bz2
import gzip
import lzma
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, Any

import duckdb

from embedlint.core.errors import EmbedlintError
from embedlint.evidence.data.duck_files import LONGEST_LINE, lines_of
from embedlint.evidence.data.engine import Row
from embedlint.evidence.data.files import compression

_Fetch = Callable[[str], list[Row]]
_OPENERS: dict[str | None, Any] = {None: open, "gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}


def unpacked(path: str, scratch: Path) -> str:
    """`path`, or a plain copy where DuckDB lacks the codec."""
    if compression(path) not in ("bzip2", "xz"):
        return path
    with _copying(path, scratch, "b") as (packed, copy):
        shutil.copyfileobj(packed, copy)
    return copy.name


def with_plain_lines(fetch: _Fetch, path: str, encoding: str, scratch: Path, head: int | None = None) -> str:
    """`path`, or a tidied copy if it has odd lines: anywhere, or among the first `head`."""
    return rewritten(path, encoding, scratch) if has_odd_lines(fetch, path, encoding, head) else path


def has_odd_lines(fetch: _Fetch, path: str, encoding: str, head: int | None = None) -> bool:
    """Whether the file has a line of spaces, or DuckDB cannot split it into lines, as when it mixes line ends.

    DuckDB's `strict_mode = false` takes mixed line ends, but it also drops extra values and unclosed quotes in silence.
    """
    lines = f"{lines_of(path, encoding)} LIMIT {head or 'ALL'}"
    try:
        return bool(fetch(f"FROM ({lines}) WHERE line LIKE ' %' AND TRIM(line) = '' LIMIT 1"))
    except duckdb.InvalidInputException:
        return True  # any other fault is reported when the copy is made or read


def rewritten(path: str, encoding: str, scratch: Path, skip: int = 0) -> str:
    """A copy with one kind of line end, without its first `skip` lines. Lines of spaces become empty."""
    with _copying(path, scratch, "t", encoding=encoding) as (text, copy):
        for number, line in enumerate(text, 1):
            if len(line.encode()) > LONGEST_LINE:
                raise EmbedlintError(f"{path}: line {number} is longer than 2 MB; save such rows as Parquet")
            if number > skip:
                copy.write(line if line.strip(" \n") else "\n")
    return copy.name


@contextmanager
def _copying(path: str, scratch: Path, mode: str, **options: Any) -> Iterator[tuple[IO[Any], IO[Any]]]:
    if compression(path) not in _OPENERS:
        raise EmbedlintError(f"{path}: its lines cannot be read while it is compressed; unpack it first")
    name = Path(path).stem if compression(path) else Path(path).name
    try:
        with (
            _OPENERS[compression(path)](path, f"r{mode}", **options) as original,
            open(Path(mkdtemp(dir=scratch), name), f"w{mode}", **options) as copy,
        ):
            yield original, copy
    except UnicodeError:
        raise EmbedlintError(
            f"{path}: is not {options['encoding']} text; save it as UTF-8, or name its encoding with --encoding"
        ) from None
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise EmbedlintError(f"{path}: cannot {'unpack' if compression(path) else 'copy'} it: {error}") from error
