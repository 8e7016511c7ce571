"""What all kinds of facts share: their setting, their places, and the list of their names and types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from embedlint.core.keys import key_of
from embedlint.core.model import UNKNOWN, Feature, Model, Table, Value
from embedlint.core.sizes import Quantity, Size
from embedlint.core.source import Span

Kind: TypeAlias = "str | type[Facts]"
_KINDS = {"int": "number", "float": "number", "bool": "flag", "str": "text"}


class Context(NamedTuple):
    """The model that facts are about, and the settings that apply to it."""

    model: Model
    backend: str | None = None
    optimizer: str | None = None
    budget: Value[int] = UNKNOWN
    # Assumed values to take as unknown. A condition that still holds without one does not rest on it.
    hides: Callable[[Value[Any]], bool] | None = None
    symbolic: bool = False  # some size of the model is symbolic, so rules need their slower form that compares those


class Facts:
    """The facts about one subject of a rule: a feature, a table, a group of tables or a model."""

    name: str
    declared: Any  # what holds this subject's values
    declared_table: Table | None = None
    declared_feature: Feature | None = None
    assumptions: list[Value[Any]]
    context: Context
    symbols: Mapping[str, Size] = {}  # by name, the facts that are unknown as numbers but known as expressions
    _keys: Mapping[str, str] = {}

    def read(self, value: Value[Any]) -> Any:
        """The plain value. An assumed one is noted, so that findings can say that they rest on it."""
        if value.assumed is None:
            return value.value
        self.assumptions.append(value)
        return None if self.context.hides and self.context.hides(value) else value.value

    def read_size(self, fact: str, value: Value[int]) -> int | None:
        """Like `read`, for a fact that may be symbolic. Rules can then compare it and print it."""
        if value.symbolic is None or value.value is not None:
            number: int | None = value.value if value.assumed is None else self.read(value)
            return number
        return self.keep_size(fact, self.read(value.replace(value=value.symbolic)))

    def keep_size(self, fact: str, size: Quantity | None) -> int | None:
        """The fact's number. A symbolic size goes into `symbols` instead."""
        if not isinstance(size, Size):
            return size
        self.symbols = {**self.symbols, fact: size}
        return None

    def size(self, fact: str) -> Quantity | None:
        """A fact as a number, or else as a symbolic size."""
        number: int | None = getattr(self, fact)
        return self.symbols.get(fact) if number is None else number  # a property fills `symbols` as it is read

    def assumed_values(self) -> list[Value[Any]]:
        return self.assumptions

    def written_key(self, fact: str) -> str:
        """What the user's file calls the value, or else the fact's own name."""
        if fact not in self._keys:
            value = getattr(self.declared, fact, None)
            self._keys = {**self._keys, fact: (isinstance(value, Value) and key_of(value)) or fact}
        return self._keys[fact]

    def place(self, fact: str) -> Span:
        """Where the value is written, or else the declaration."""
        value = getattr(self.declared, fact, None)
        span: Span = (isinstance(value, Value) and value.span) or self.declared.name_span
        return span

    @property
    def group(self) -> list[Table]:
        # The tables whose values this subject's facts are worked out from.
        raise NotImplementedError


class Fact(NamedTuple):
    kind: Kind
    description: str

    @property
    def is_public(self) -> bool:
        """A fact that only serves the wording of built-in rules starts its description with `Internal:`."""
        return not self.description.startswith("Internal:")


_CATALOGUES: dict[type[Facts], dict[str, Fact]] = {}


def facts_of(scope: type[Facts]) -> dict[str, Fact]:
    if scope not in _CATALOGUES:
        _CATALOGUES[scope] = _catalogue(scope)
    return _CATALOGUES[scope]


def _catalogue(scope: type[Facts]) -> dict[str, Fact]:
    found = {}
    for name, annotation in vars(scope).get("__annotations__", {}).items():
        if documented := re.fullmatch(r"Annotated\[(\w+).*?, ['\"](.*)['\"]\]", annotation):
            found[name] = Fact(_kind(documented[1]), documented[2])
    for name, member in vars(scope).items():
        if isinstance(member, property | cached_property) and member.__doc__:
            getter = member.fget if isinstance(member, property) else member.func
            found[name] = Fact(_kind(getter.__annotations__["return"].split()[0]), " ".join(member.__doc__.split()))
    return found


def _kind(type_name: str) -> Kind:
    return _KINDS.get(type_name) or next(kind for kind in Facts.__subclasses__() if kind.__name__ == type_name)


def over_all(combine: Callable[[list[Any]], Any], values: Iterable[Any]) -> Any:
    """Unknown if any value is."""
    known = list(values)
    return None if not known or None in known else combine(known)
