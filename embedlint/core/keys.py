"""The name under which the user wrote a value, such as `embedding_dim`, so that messages can use it."""

import re
from typing import Any

from embedlint.core.model import Value
from embedlint.core.source import Span

_LOOK_BACK = 120
# One pattern serves every syntax: `key: `, `"key": `, `key=`, `config["key"] = `, `key: int = ` and `key: &anchor `.
_KEY_BEFORE = re.compile(
    r"""(?<![^\W\d])([^\W\d][\w-]*+)["']?\]? *(?::[\w.\[| ]*[iI]nt[\w\]| ]*=|[:=])\s*(?:&\S+\s+)?\Z"""
)
_NO_NAMES = ("default", "default_value", "else")


def key_of(value: Value[Any]) -> str | None:
    """The name just before the value in its file, or else the one that its reader gave it."""
    written = _KEY_BEFORE.search(_text_before(value.span)) if value.span and not value.computed else None
    return written[1] if written and written[1] not in _NO_NAMES else value.key


def _text_before(span: Span) -> str:
    in_cell = span.source.cells and span.source.cells.locate(span.start)
    text, end = (in_cell.code.text, in_cell.offset) if in_cell else (span.source.text, span.start)
    before = text[max(end - _LOOK_BACK, 0) : end]
    return before[before.rstrip().rfind("\n") + 1 :]  # a key is on the last line that has any text
