"""What fixes would change, as a unified diff."""

import io
from collections.abc import Iterator
from difflib import unified_diff

from embedlint.output.terminal import Terminal, escape

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_CONTEXT = 3


def render(path: str, before: str, after: str, terminal: Terminal) -> Iterator[str]:
    old, new = (io.StringIO(text, newline="").readlines() for text in (before, after))
    # difflib's search for moved lines is quadratic, and only the fix of a value that spans lines moves any.
    for line in _line_for_line(path, old, new) if len(old) == len(new) else unified_diff(old, new, path, path):
        text = line.rstrip("\r\n")
        safe = "\t".join(map(escape, text.split("\t")))
        yield terminal.paint(safe, _COLOURS[line[0]]) if line[0] in _COLOURS else safe
        yield line[len(text) :] or "\n\\ No newline at end of file\n"


def _line_for_line(path: str, old: list[str], new: list[str]) -> Iterator[str]:
    hunks: list[range] = []
    for at in (at for at, line in enumerate(old) if line != new[at]):
        start = hunks.pop().start if hunks and at - _CONTEXT <= hunks[-1].stop else max(at - _CONTEXT, 0)
        hunks.append(range(start, min(at + _CONTEXT + 1, len(old))))
    yield from (f"--- {path}\n", f"+++ {path}\n")
    for hunk in hunks:
        yield "@@ -{0},{1} +{0},{1} @@\n".format(hunk.start + 1, len(hunk))
        for at in hunk:
            yield from [f" {old[at]}"] if old[at] == new[at] else [f"-{old[at]}", f"+{new[at]}"]
