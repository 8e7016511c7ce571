"""A parsed Python file or notebook, and the places of its nodes."""

from __future__ import annotations

import ast
import os
import re
import sys
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

from embedlint.core.files import NOTEBOOK_SUFFIX
from embedlint.core.source import Source, Span, Unreadable
from embedlint.project.store import Store
from embedlint.python.mentions import local_table_words
from embedlint.python.values import Site

MAX_CHARACTERS = 8 * 2**20  # Python's own parser needs some hundred bytes for each
_LONGEST_QUOTE = 80
_COMMENT_OR_STRING = re.compile(
    r"""#.*|'''[\s\S]*?'''|\"\"\"[\s\S]*?\"\"\"|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
)
# A top-level `def` or `class`, and the lines after it that are indented, blank, comments or the end of its header.
_DEFINITION = re.compile(r"(\n(?:def|class) \w+).*+(?:\n(?![^\s#)\]]).*+)*+")
_WORD = re.compile(r"\w+")


class _Sites(dict[Any, Site]):
    """The site of each node, made once. Every step of the interpreter asks for one."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def __missing__(self, node: Any) -> Site:
        return self.setdefault(node, Site(self._module, node))


class Module:
    """A parsed file. `code` is its text or, for a notebook, its code cells one after another."""

    def __init__(self, source: Source, code: Source, locate: Callable[[int, int], Span]) -> None:
        self.source = source
        self.path = source.path
        self.code = code
        self.locate = locate  # from offsets in `code` to a place in `source`
        self.tree = ast.Module([], [])
        self.failures: list[tuple[int, int, str]] = []  # each stretch of `code` that was not parsed, and why
        self.sites = _Sites(self)
        self._file_name = os.path.basename(self.path)
        self._bytes_before: dict[int, list[int] | None] = {}
        self._words: dict[ast.AST, frozenset[str]] = {}

    def span(self, node: Any) -> Span:
        return self.locate(*self.offsets(node))

    def offsets(self, node: Any) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def text_of(self, node: Any) -> str:
        """The node as written, on one line."""
        if isinstance(node, (ast.arg, ast.Name)):
            return node.arg if isinstance(node, ast.arg) else node.id
        start, end = self.offsets(node)
        text = " ".join(self.code.text[start : min(end, start + 4 * _LONGEST_QUOTE)].split())
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."

    def describe_line(self, node: Any) -> str:
        name = self._file_name
        return f"line {node.lineno} of {name}" if self.code is self.source else f"a cell of {name}"

    def words_in(self, node: Any) -> frozenset[str]:
        """The names in the code on the node's lines, without strings and comments."""
        if node not in self._words:
            code = _COMMENT_OR_STRING.sub(" ", self.lines_of(node))
            pieces = set(code.split())  # most recur, and splitting is far quicker than searching
            self._words[node] = frozenset(_WORD.findall(" ".join(pieces)))
        return self._words[node]

    def mentions(self, node: Any, names: frozenset[str]) -> bool:
        words = self.words_in(node)
        return not (names.isdisjoint(words) and self.table_words.isdisjoint(words))

    @cached_property
    def table_words(self) -> frozenset[str]:
        return local_table_words(self.code.text)

    def lines_of(self, node: Any) -> str:
        starts = self.code.line_starts
        return self.code.text[
            starts[node.lineno - 1] : starts[node.end_lineno] if node.end_lineno < len(starts) else None
        ]

    def _offset(self, line: int, byte: int) -> int:
        """Python's parser counts columns in UTF-8 bytes."""
        if line not in self._bytes_before:
            text = self.code.line_text(line)
            sizes = (len(character.encode()) for character in text)
            self._bytes_before[line] = None if text.isascii() else [0, *accumulate(sizes)]
        before = self._bytes_before[line]
        return self.code.line_starts[line - 1] + (bisect_left(before, byte) if before else byte)

    def parse_part(self, start: int, end: int) -> None:
        """Adds the statements in a stretch of `code` that starts a line, or notes why that cannot be done."""
        lines_before = self.code.line_of(start) - 1 if start else 0
        try:
            if end - start > MAX_CHARACTERS:
                reason = f"the file is over {MAX_CHARACTERS >> 20} MiB"
            else:
                self.tree.body += parse("\n" * lines_before + self.code.text[start:end]).body
                return
        except SyntaxError as error:
            where = (
                "the cell" if self.code is not self.source else f"line {error.lineno}" if error.lineno else "the file"
            )
            reason = f"{where} is not valid Python {sys.version_info.major}.{sys.version_info.minor}"
        except (RecursionError, MemoryError):
            reason = "the code is nested too deeply"
        self.failures.append((start, end, reason))


def parse(text: str) -> ast.Module:
    """Raises SyntaxError, or RecursionError or MemoryError for deep nesting."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.replace("\r\n", "\n").replace("\r", "\n"))
    except ValueError as error:  # a null or a lone surrogate
        raise SyntaxError from error


def load_module(store: Store, path: str) -> Module:
    """Parses a file or notebook. Call it through `store.memo`. Raises OSError or Unreadable."""
    source = store.source(path)
    if source.suffix != NOTEBOOK_SUFFIX:
        module = Module(source, source, partial(Span, source))
        module.parse_part(0, len(source.text))
        return module
    from embedlint.syntax.notebook import notebook_code

    cells = notebook_code(source).cells
    starts = [0, *accumulate(len(cell.text) + 1 for cell in cells)]

    def locate(start: int, end: int) -> Span:
        index = bisect_right(starts, start) - 1
        return cells[index].span(start - starts[index], end - starts[index])

    module = Module(source, Source(path, "".join(f"{cell.text}\n" for cell in cells)), locate)
    for start, cell in zip(starts, cells, strict=False):
        module.parse_part(start, start + len(cell.text))
    return module


def skeleton_of(store: Store, path: str) -> Module | None:
    """The module with the bodies of its top-level definitions left out of its tree, which is far quicker to parse.

    Each node keeps its lines, so its text and its words are whole.
    """
    with suppress(OSError, Unreadable, SyntaxError, RecursionError, MemoryError):
        source = store.source(path)
        if source.suffix != NOTEBOOK_SUFFIX and len(source.text) <= MAX_CHARACTERS:
            module = Module(source, source, partial(Span, source))
            module.tree = parse(_DEFINITION.sub(_without_body, source.text))
            return module
    return readable_module(store, path)


def _without_body(definition: re.Match[str]) -> str:
    text = definition[0]
    if text.count('"""') % 2 or text.count("'''") % 2:
        raise SyntaxError("a string hides where the definition ends")
    return f"{definition[1]}():" + "\n" * text.count("\n", 1) + " pass"


def readable_module(store: Store, path: str) -> Module | None:
    try:
        return store.memo(load_module, path)
    except (OSError, Unreadable):
        return None
