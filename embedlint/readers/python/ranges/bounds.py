"""Operations that keep ids within a bound, which the data is then assumed to reach."""

from __future__ import annotations

from collections.abc import Iterator

from embedlint.core.sizes import Quantity
from embedlint.python.libraries.arrays import function_name
from embedlint.python.queries import last_name_of, quantity, subject_of
from embedlint.python.values import Opaque, Term
from embedlint.readers.python.ranges.numbering import Numbering
from embedlint.readers.python.ranges.program import identity, quoted

_CLAMPS = ("clamp", "clip", "clip_by_value")
_LAST_OF_CALENDAR_FIELD = {"month": 12, "day": 31, "quarter": 4, "dayofyear": 365, "day_of_year": 365, "hour": 23}


def of_operation(ids: Opaque) -> Iterator[Numbering]:
    operands = ids.arguments.after(ids.subject) if ids.kind == "method" and ids.subject else ids.arguments
    if (ids.kind, ids.name) == ("operator", "Mod"):
        yield from _reaching(ids, operands.get(1), -1, "gives remainders up to there")
    elif function_name(ids) in _CLAMPS or (ids.kind == "method" and ids.name in _CLAMPS):
        bound = operands.get(2, "max", "a_max", "upper", "clip_value_max")
        yield from _reaching(ids, bound, 0, "includes its upper bound")
    elif ids.kind == "attribute" and last_name_of(subject_of(ids)) == "dt" and ids.name in _LAST_OF_CALENDAR_FIELD:
        yield from _reaching(ids, Term(_LAST_OF_CALENDAR_FIELD[ids.name]), 0, "goes up to there")


def _reaching(ids: Opaque, bound: Term | None, offset: int, does: str) -> Iterator[Numbering]:
    limit: Quantity | None = quantity(bound) if bound else None
    if bound and limit is not None:
        assumed = bound.assumed or f"{quoted(ids)} reaches its largest value"
        yield Numbering(identity(ids), limit + offset, ids.site, f"{quoted(ids)} {does}", assumed)
