"""Tables in aligned columns, with a headroom bar, in 80 columns."""

import math
from itertools import groupby

from embedlint.output.summary import coverage
from embedlint.output.terminal import Terminal, align, display_width, escape, shorten
from embedlint.results import Result, TableReport
from embedlint.units import format_bytes, format_count, format_headroom

_HEADINGS = ("table", "rows", "d", "s", "needs", "holds", "floor", "size", "headroom", "", "")
_COLOURS = {"under": "red", "ok": "green", "over": "yellow", "unknown": "dim"}
_BAR_CELLS = 5  # each is a factor of 4
_LEFT = (0, 9, 10)


def render(result: Result, terminal: Terminal) -> str:
    blocks = [
        "\n".join(
            [terminal.paint(escape(f"{path} ({model})" if model else path), "bold"), *_lines(list(tables), terminal)]
        )
        for (path, model), tables in groupby(result.tables, lambda table: (table.path, table.model))
    ]
    weights = sum(table.bytes or 0 for table in result.tables)
    training = sum(table.training_bytes or 0 for table in result.tables)
    sizes = f"{format_bytes(weights)} of weights" + (f", {format_bytes(training)} in training" * (training > weights))
    if unsized := sum(table.bytes is None for table in result.tables):
        sizes += f", and {unsized:,} of unknown size"
    legend = terminal.paint("needs, holds: bits for a lookup. floor: the least possible d, not advice.", "dim")
    closing = [legend, f"{sizes}."] * bool(result.tables) + [coverage(result.summary)]
    return "\n\n".join([*blocks, "\n".join(closing)]) + "\n"


def _lines(tables: list[TableReport], terminal: Terminal) -> list[str]:
    rows = [list(_HEADINGS), *(_cells(table, terminal) for table in tables)]
    figures = sum(max(map(display_width, column)) + 1 for column in list(zip(*rows, strict=True))[1:])
    for row in rows:
        row[0] = shorten(row[0], max((terminal.width or 80) - figures, 12))
    heading, *lines = align(rows, _LEFT, gap=" ")
    shown = [terminal.paint(heading, "dim")]
    for table, line in zip(tables, lines, strict=True):
        shown += [line, terminal.paint(f"  {remark}", "dim")] if (remark := describe_gap(table)) else [line]
    return shown


def describe_gap(table: TableReport) -> str:
    """What an unresolved table lacks."""
    if not table.missing:
        return ""
    carried = min((feature.largest_k for feature in table.features if feature.largest_k is not None), default=None)
    return f"missing {table.missing}" + ("" if carried is None else f"; it can carry k up to {carried:,}")


def _cells(table: TableReport, terminal: Terminal) -> list[str]:
    colour = _COLOURS[table.verdict]
    unknown = "-" if table.role == "linear" else "?"
    return [
        escape(table.name),
        format_count(table.rows) if table.rows else "?",
        _figure(table.d),
        _figure(table.s),
        unknown if table.entropy_bits is None else _figure(table.entropy_bits),
        _figure(table.capacity_bits),
        _figure(table.min_d) if table.min_d else unknown,
        format_bytes(table.bytes) if table.bytes else "?",
        format_headroom(table.headroom) if table.headroom else "-",
        terminal.paint(_bar(table.headroom, terminal), colour),
        terminal.paint(table.verdict, colour),
    ]


def _figure(number: float | None) -> str:
    if number is None:
        return "?"
    if number >= 10_000:
        return format_count(round(number))
    return f"{number:.1f}" if isinstance(number, float) else str(number)


def _bar(headroom: float | None, terminal: Terminal) -> str:
    if not headroom:
        return ""
    cells = min(max(math.log(headroom, 4), 0), _BAR_CELLS)
    if not terminal.unicode:
        return ("#" * math.ceil(cells)).ljust(_BAR_CELLS, ".")
    whole, eighths = divmod(math.ceil(cells * 8), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(_BAR_CELLS, "·")
