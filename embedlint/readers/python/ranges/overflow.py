"""Comparing each source of ids with a table's rows."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator

from embedlint.core import sizes
from embedlint.core.model import IdRange, Value
from embedlint.core.sizes import Quantity, Size
from embedlint.python.queries import first_argument, last_name_of, subject_of, symbols_in
from embedlint.python.values import NONE, Built, Entries, Opaque, Site, Term
from embedlint.readers.python.ranges import bounds, columns, encoders, generators, vocabularies
from embedlint.readers.python.ranges.flows import IdFlow
from embedlint.readers.python.ranges.numbering import Numbering
from embedlint.readers.python.ranges.program import Program, amount, identity
from embedlint.readers.python.terms import span_of

_ENCODING_METHODS = ("texts_to_sequences", "transform", "fit_transform", "values", "get")


def overflowing_ids(program: Program, table: Built, stated_rows: Value[int], flows: list[IdFlow]) -> IdRange | None:
    """Ids that go past the last row for any data. Those that are proved to are preferred."""
    rows = amount(stated_rows)
    if rows is None:
        return None
    behind_rows = list(_behind_rows(program, table, rows))
    arriving = [
        _on_arrival(numbering, flow)
        for flow in flows
        for numbering in (*behind_rows, *_of_source(program, flow))
        if numbering.owner in _owners(flow)
    ]
    seen = {each.owner for each in arriving}
    if all(map(columns.may_be_any_ids, flows)) and seen.isdisjoint(each.owner for each in behind_rows):
        arriving += [each._replace(assumed=each.assumed or each.unseen) for each in behind_rows if each.unseen]
    outside = [each for each in arriving if sizes.at_most(rows, each.largest)]
    worst = min(outside, key=_weakness, default=None)
    return worst and IdRange(_as_value(worst), worst.reason)


def _weakness(numbering: Numbering) -> tuple[bool, int]:
    largest = numbering.largest
    return bool(numbering.assumed), -(largest.constant if isinstance(largest, Size) else largest)


def _as_value(numbering: Numbering) -> Value[int]:
    largest, span = numbering.largest, span_of(numbering.where)
    if isinstance(largest, Size):
        return Value(None, span, numbering.assumed, computed=True, symbolic=largest)
    return Value(largest, span, numbering.assumed, computed=True)


def _on_arrival(numbering: Numbering, flow: IdFlow) -> Numbering:
    is_whole = flow.is_whole and columns.column_owner(flow.source.value)[1]
    assumed = numbering.assumed or flow.assumed or (None if is_whole else "the largest id is among those looked up")
    reason = numbering.reason
    if flow.offset:
        reason += f", and {abs(flow.offset):,} is {'added' if flow.offset > 0 else 'taken away'} before the lookup"
    return numbering._replace(largest=numbering.largest + flow.offset, reason=reason, assumed=assumed)


def _encoder_of(held: object) -> object:
    """The dict, tokenizer or layer that the ids come out of."""
    if not isinstance(held, Opaque):
        return None
    if held.kind == "method" and held.name == "map":
        return first_argument(held)
    is_encoded = held.kind == "call" or held.name in _ENCODING_METHODS or (held.kind == "item" and held.name is None)
    encoder = subject_of(held) if is_encoded else None
    return subject_of(encoder) if last_name_of(encoder) == "word_index" else encoder


def _owners(flow: IdFlow) -> list[Hashable]:
    held = flow.source.value
    encoder = _encoder_of(held)
    of_encoder = vocabularies.owner_of(encoder) if isinstance(encoder, Entries) else identity(encoder)
    return [identity(held), columns.column_owner(held)[0], of_encoder]


def _behind_rows(program: Program, table: Built, rows: Quantity) -> Iterator[Numbering]:
    """The sources of ids that the rows were worked out from."""
    for size, count in symbols_in(rows):
        counted = columns.counted_by(count) or NONE
        yield from vocabularies.by_own_length(program, counted, size)
        yield from vocabularies.by_length_of_words(program, count, counted.value, size)
        yield from encoders.by_count(program, count, size, counted.value, rows)
        yield from columns.by_maximum(program, count, size)
        yield from columns.by_distinct_count(program, count, size, counted.value)
    if isinstance(rows, int) and (counted := _counted_words(program, table["rows"], rows)) is not NONE:
        yield from vocabularies.of_known_words(table, counted)


def _counted_words(program: Program, rows: Term, number: int) -> Term:
    """The known vocabulary in `len(vocabulary)`, or in that or its variable plus a literal."""
    site = rows.where
    if not isinstance(site, Site):
        return NONE
    if isinstance(site.node, ast.BinOp) and isinstance(site.node.op, ast.Add):
        extra = getattr(site.node.right, "value", None)
        site, number = Site(site.module, site.node.left), number - extra if type(extra) is int else 0
    for (call, count), counted in program.trace.counted.items():
        if count == number and isinstance(call, Site) and (call == site or _is_assigned(call, site)):
            return counted
    return NONE


def _is_assigned(call: Site, variable: Site) -> bool:
    return isinstance(variable.node, ast.Name) and f"{variable.text} = {call.text}" in call.module.code.text


def _of_source(program: Program, flow: IdFlow) -> Iterator[Numbering]:
    """The ids of a source that says by itself how far they go."""
    held, encoder = flow.source.value, _encoder_of(flow.source.value)
    if type(held) is int and flow.is_whole:
        yield Numbering(identity(held), held, flow.source.where, "the code passes that id")
    elif isinstance(encoder, Entries):
        for ids in vocabularies.of_known_dict(Term(encoder)):
            yield ids._replace(assumed=ids.assumed or "the word with that id is looked up")
    elif isinstance(encoder, Opaque):
        yield from encoders.stated(program, encoder)
    elif isinstance(held, Opaque):
        yield from generators.of_call(held, flow.is_whole)
        yield from bounds.of_operation(held)
