"""What every reader yields: features and tables whose values know their place and their standing."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from embedlint.dtypes import FP32, DType
from embedlint.source import Problem, Span

if TYPE_CHECKING:
    from embedlint.spec.evidence import MeasuredFeature, TrainedTable
    from embedlint.syntax.tree import Node

T = TypeVar("T", covariant=True)


class Value(Generic[T]):
    """Stated, assumed (`assumed` is set) or unknown (`value` is None). Never changed once made."""

    __slots__ = ("assumed", "derived", "span", "value")

    def __init__(
        self, value: T | None, span: Span | None = None, assumed: str | None = None, derived: bool = False
    ) -> None:
        self.value = value
        self.span = span  # None for a default
        self.assumed = assumed  # completes "This assumes that ..."
        self.derived = derived  # worked out from the text at `span`, so a fix cannot write a new value there


UNKNOWN: Value[Any] = Value(None)
ZERO = Value(0)
ONE = Value(1)
NO = Value(False)
YES = Value(True)
FULL_PRECISION = Value(FP32)
SUM = Value("sum")
UNPOOLED = Value("none")


@dataclass(slots=True, eq=False, repr=False)
class Feature:
    name: str
    span: Span  # the whole declaration
    name_span: Span  # where a finding points when its value has no place of its own
    n: Value[int] = UNKNOWN
    k: Value[int] = ONE
    t: Value[int] = ZERO
    at_most: bool = False  # k is a maximum
    repeats: Value[bool] = NO
    hashed: Value[bool] = NO
    pooling: Value[str] = SUM  # sum, mean, sqrtn, max, or none for a sequence
    id_type: Value[DType] = UNKNOWN  # a type that ids are cast to on their way to the table
    missing_table: Value[str] | None = None  # it names a table that nothing declares
    undeclared: bool = False  # a table lists it, but nothing declares it
    nearest: str | None = None  # the declared name that either of those may have meant
    measured: MeasuredFeature | None = None
    broken: bool = False  # a problem was reported, so what is unknown needs no second finding


@dataclass(slots=True, eq=False, repr=False)
class Table:
    name: str
    span: Span
    name_span: Span
    d: Value[int] = UNKNOWN
    s: Value[DType] = FULL_PRECISION
    rows: Value[int] | None = None  # None: as many as its features need
    features: list[Feature] = field(default_factory=list)
    output: Value[DType] | None = None
    reserved: Value[int] = ZERO
    padding_idx: Value[int] = UNKNOWN
    special_ids: tuple[tuple[str, Value[int]], ...] = ()  # such as ("eos_token_id", ...)
    tie: str | None = None
    role: str | None = None  # linear or backbone
    backend: str | None = None  # set where the format has only one
    sparse: Value[bool] = NO  # gradients are sparse
    frozen: bool = False  # never trained
    virtual: bool = False  # rows are an id space, not memory
    twins: tuple[Table, ...] = ()  # further declarations of this same table
    trained: TrainedTable | None = None
    broken: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Model:
    """Tables that are trained together. Two models with one span and one name are the same model."""

    span: Span
    tables: list[Table] = field(default_factory=list)
    name: str = ""
    native: bool = False
    problems: list[Problem] = field(default_factory=list)
    tableless: list[Feature] = field(default_factory=list)
    settings: Node | None = None  # its `embedlint:` mapping
    unmatched_evidence: tuple[str, ...] = ()

    @property
    def features(self) -> list[Feature]:
        """Each once, though several tables may share it."""
        return list(dict.fromkeys([feature for table in self.tables for feature in table.features] + self.tableless))
