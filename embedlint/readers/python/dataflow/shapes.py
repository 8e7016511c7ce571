"""The shapes that a tensor may have, and what it takes for two axes to fit."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from embedlint.python.values import Built, Opaque, Term


class Axis(NamedTuple):
    """One axis of a tensor, with the tables or the layer that its size comes from."""

    size: int | None = None
    tables: tuple[Built, ...] = ()  # those whose vectors lie along it
    is_joined: bool = False  # it holds more than one table's vector
    layer: Opaque | None = None  # the layer whose setting gives its size
    setting: tuple[int, str] | None = None  # that setting's position and keyword

    @property
    def written(self) -> Term | None:
        return self.layer.arguments.get(*self.setting) if self.layer and self.setting else None


Shape: TypeAlias = tuple[Axis, ...]
FREE = Axis()
SINGLE = Axis(1)
# Code seldom says how many axes its ids have, so each number is tried, the most usual first.
ID_SHAPES: tuple[Shape, ...] = tuple((FREE,) * rank for rank in (1, 2, 3, 0))
ANY_SHAPES: tuple[Shape, ...] = tuple((FREE,) * rank for rank in (2, 3, 1, 4, 5, 0))


class Impossible(Exception):
    """The operation fails for these shapes. With `axes`, it is because those two differ."""

    def __init__(self, *axes: Axis) -> None:
        self.axes = axes


class NotFollowed(Exception):
    """The operation may give any shape."""


class Fitting:
    """Compares the axes of one operation's operands, and remembers which of them met."""

    def __init__(self) -> None:
        self.met: list[tuple[Axis, Axis]] = []

    def match(self, first: Axis, second: Axis) -> Axis:
        if first.size and second.size and first.size != second.size:
            raise Impossible(first, second)
        if first.tables or second.tables:
            self.met.append((first, second))
        is_better_known = (second.size is not None, bool(second.tables)) > (first.size is not None, bool(first.tables))
        return second if is_better_known else first

    def broadcast(self, first: Shape, second: Shape) -> Shape:
        pairs = zip_longest(reversed(first), reversed(second), fillvalue=SINGLE)  # so that a failure names the widths
        return tuple([b if a.size == 1 else a if b.size == 1 else self.match(a, b) for a, b in pairs][::-1])

    def same(self, shapes: Sequence[Shape]) -> Shape:
        merged = shapes[0]
        for shape in shapes[1:]:
            merged = tuple(self.match(a, b) for a, b in zip(merged[::-1], shape[::-1], strict=True))[::-1]
        return merged


def index_in(rank: int, axis: object) -> int:
    if type(axis) is not int:
        raise NotFollowed
    if not -rank <= axis < rank:
        raise Impossible
    return axis % rank


def require_rank(shape: Shape, least: int, most: float = math.inf) -> None:
    if not least <= len(shape) <= most:
        raise Impossible


def concatenated(axes: Sequence[Axis]) -> Axis:
    sizes = [axis.size for axis in axes if axis.size]
    return axes[0] if len(axes) == 1 else _joined(sum(sizes) if len(sizes) == len(axes) else None, axes)


def flattened(axes: Sequence[Axis]) -> Axis:
    longer = [axis for axis in axes if axis.size != 1]
    sizes = [axis.size for axis in longer if axis.size]
    return longer[0] if len(longer) == 1 else _joined(math.prod(sizes) if len(sizes) == len(longer) else None, longer)


def _joined(size: int | None, axes: Iterable[Axis]) -> Axis:
    tables = tuple(dict.fromkeys(table for axis in axes for table in axis.tables))
    return Axis(size, tables, is_joined=bool(tables))
