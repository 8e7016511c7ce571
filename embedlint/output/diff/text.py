"""Changes for a terminal: a line for each table and finding, then the totals."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from embedlint.diff.changes import Diff, TableChange
from embedlint.output.check import concise
from embedlint.output.diff import words
from embedlint.output.terminal import Terminal, align, escape, shorten

_COLOURS = {"added": "green", "removed": "red", "resized": "yellow", "changed": "dim"}
_LIMIT_COLOURS = {True: "green", False: "red", None: "yellow"}
_LONGEST_NAME = 40


def render(diff: Diff, terminal: Terminal) -> str:
    training = words.counts_training(diff)
    sections = [
        (f"{path} ({model})" if model else path, _table_lines(changes, training, terminal))
        for (path, model), changes in groupby(diff.tables, lambda change: (change.path, change.model))
    ]
    sections += [
        ("Moved", [escape(f"{move.old_path} -> {move.path}") for move in diff.moves]),
        ("New findings", [concise.line(finding, terminal) for finding in diff.new_findings]),
        ("Resolved findings", [escape(f"{f.path}: {f.rule}: {f.message}") for f in diff.resolved_findings]),
        ("Not measured", list(map(escape, diff.unmeasured))),
    ]
    blocks = ["\n  ".join([terminal.paint(escape(title), "bold"), *lines]) for title, lines in sections if lines]
    return "\n\n".join([*blocks, "\n".join(_closing_lines(diff, terminal))]) + "\n"


def _table_lines(changes: Iterable[TableChange], training: bool, terminal: Terminal) -> list[str]:
    rows = []
    for change in changes:
        weights, *in_training = words.growth(change, training)
        meaning = terminal.paint(f" ({text})", "yellow") if (text := words.consequences(change)) else ""
        rows.append(
            [
                terminal.paint(change.kind, _COLOURS[change.kind]),
                shorten(escape(change.name), _LONGEST_NAME),
                weights,
                *(f"{figure} in training" for figure in in_training),
                escape(words.details(change, "->")) + meaning,
            ]
        )
    return align(rows, left=(0, 1, 3 + training))


def _closing_lines(diff: Diff, terminal: Terminal) -> Iterator[str]:
    yield f"Since {escape(words.revision(diff))}. {words.tally(diff)}"
    yield words.memory(diff)
    if diff.limit:
        yield terminal.paint(words.limit_sentence(diff, diff.limit), _LIMIT_COLOURS[diff.limit.kept])
