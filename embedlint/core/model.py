"""What every reader yields: features and tables whose values know where they are written and how sure they are."""

from __future__ import annotations

from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from embedlint.core.dtypes import FP32, DType
from embedlint.core.source import Problem, Span

if TYPE_CHECKING:
    from embedlint.core.narrowing import NarrowingCurve
    from embedlint.core.sizes import Size
    from embedlint.spec.evidence import MeasuredFeature, TrainedTable
    from embedlint.syntax.tree import Node

T = TypeVar("T", covariant=True)


class Value(Generic[T]):
    """A value and its provenance. It is stated, assumed (`assumed` is set) or unknown (`value` is None).

    It is never changed once made.
    """

    __slots__ = ("assumed", "computed", "key", "readers", "span", "symbolic", "value", "via")

    def __init__(
        self,
        value: T | None,
        span: Span | None = None,
        assumed: str | None = None,
        computed: bool = False,
        readers: int | None = 1,
        symbolic: Size | None = None,
        via: tuple[Span, ...] = (),
        key: str | None = None,
    ) -> None:
        self.value = value
        self.span = span  # where it is written; None for a library's default
        self.assumed = assumed  # completes "This assumes that ..."
        self.computed = computed  # worked out from the text at `span`, which is not the value itself
        # How many sizes read the literal that it comes from, itself included. A fix rewrites the literal only if it
        # moves them all. None if something that no fix can move depends on it.
        self.readers = readers
        self.symbolic = symbolic  # an unknown number, as an expression over what the data decides
        self.via = via  # what it passed through, in order, between `span` and the table
        self.key = key  # what messages call it if no name stands before it at `span`, as for a positional argument

    def replace(self, **changes: Any) -> Value[T]:
        return Value(**{name: getattr(self, name) for name in self.__slots__} | changes)


UNKNOWN: Value[Any] = Value(None)
WEIGHT_BITS = 32  # of each id's weight in a weighted lookup
ZERO = Value(0)
ONE = Value(1)
NO = Value(False)
YES = Value(True)
FULL_PRECISION = Value(FP32)
SUM = Value("sum")
UNPOOLED = Value("none")


class Recording(NamedTuple):
    """What a recorded run says of a table, besides the sizes that it has filled in."""

    rows: int
    outdated_rows_from: str | None  # the expression that gave those rows, if the code now has another
    contradicted: bool  # the code stated other rows than the run had, and still does
    smallest_id: Value[int]
    largest_id: Value[int]
    optimizer: str | None
    backend: str | None


class IdRange(NamedTuple):
    """How far the code's ids go."""

    largest: Value[int]  # its span is where the ids are numbered
    reason: str  # completes "because ..."


class Weights(NamedTuple):
    """A matrix that the code hands to a table."""

    rows: Value[int]
    d: Value[int]
    replaces: bool = False  # it is assigned in place of the table's own, so nothing checks its shape


class NextLayer(NamedTuple):
    """Something that a table's vectors meet, and that has another width."""

    given: Value[int]  # the width that arrives; its span is where they meet
    width: Value[int]
    verb: str = ""  # what is done with the two, such as "added to"; empty where a layer is fed
    is_joined: bool = False  # the vectors arrive concatenated or flattened with others
    layer: str | None = None  # the class of the layer or model that sets `width`
    table: Table | None = None  # or the table that does
    is_dense_part: bool = False  # `width` is that of a DLRM's last dense layer
    varies: Value[bool] = NO  # no width is known, but the data gives each of the tables that meet its own


class Refusal(NamedTuple):
    """An optimizer that is given a table, and rejects its gradients or those of another layer."""

    optimizer: Value[str]  # its class
    option: Value[str] = UNKNOWN  # it would take them without this one
    dense_layer: Value[str] = UNKNOWN  # that other layer's class


@dataclass(slots=True, eq=False, repr=False)
class Feature:
    name: str
    span: Span  # the whole declaration
    name_span: Span  # where a finding points when its value has no place of its own
    n: Value[int] = UNKNOWN
    k: Value[int] = ONE
    t: Value[int] = ZERO
    at_most: bool = False  # k is a maximum
    bucketized: bool = False  # its ids form k equal ranges, and a lookup takes one id from each
    repeats: Value[bool] = NO
    hashed: Value[bool] = NO
    pooling: Value[str] = SUM  # sum, mean, sqrtn, max, or none for a sequence
    id_type: Value[DType] = UNKNOWN  # a type that ids are cast to on their way to the table
    id_range: IdRange | None = None
    counted_column: Value[str] = UNKNOWN  # its ids are this column's raw values, and the rows count the distinct ones
    missing_table: Value[str] | None = None  # it names a table that nothing declares
    undeclared: bool = False  # a table lists it, but nothing declares it
    nearest: str | None = None  # the declared name that either of those may have meant
    measured: MeasuredFeature | None = None
    recorded_k: int | None = None  # the largest bag of a recorded run
    broken: bool = False  # a problem was reported, so what is unknown needs no second finding


@dataclass(slots=True, eq=False, repr=False)
class Table:
    name: str  # unique in its model; in Python, its attribute path, such as `user.ids`
    span: Span  # the whole declaration
    name_span: Span  # its key, or its constructor's name
    d: Value[int] = UNKNOWN
    s: Value[DType] = FULL_PRECISION
    rows: Value[int] | None = None  # None: as many as its features need
    features: list[Feature] = field(default_factory=list)
    output: Value[DType] | None = None
    reserved: Value[int] = ZERO
    padding_idx: Value[int] = UNKNOWN
    special_ids: tuple[tuple[str, Value[int]], ...] = ()  # such as ("eos_token_id", ...)
    added_token: Value[str] = UNKNOWN  # a token that its tokenizer gains after the rows are fixed, as messages show it
    sequence_length: Value[int] = UNKNOWN  # for a table of positions, the longest sequence that the code feeds it
    heads: Value[int] = UNKNOWN  # attention heads: unless d is a multiple of them, the model cannot be built
    next_layer: NextLayer | None = None
    refusal: Refusal | None = None
    pooling: Value[str] = UNKNOWN  # set where the library fixes it for the table, so that its twins must agree
    tie: str | None = None
    role: str | None = None  # linear or backbone
    backend: str | None = None  # set where the format has only one
    implied_backend: str | None = None  # the one that the code hands it to, which settings may override
    sparse: Value[bool] = NO  # gradients are sparse
    frozen: bool = False  # never trained
    pretrained: bool = False  # its weights, and so its width, come from elsewhere
    borrowed: bool = False  # its weights are another layer's, and take no memory of their own
    given_weights: Weights | None = None
    looks_swapped: bool = False  # its rows are named like a width, and its width like a number of ids
    virtual: bool = False  # rows are an id space, not memory
    twins: tuple[Table, ...] = ()  # further declarations of this same table
    trained: TrainedTable | None = None
    narrowing: NarrowingCurve | None = None  # only while it and its partner table have the shapes that were measured
    recorded: Recording | None = None
    broken: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Model:
    """Tables that are trained together. Its home file, name and variant identify it."""

    span: Span  # in its home file: the config, or the file of its outermost class. Evidence lies beside that file.
    tables: list[Table] = field(default_factory=list)
    name: str = ""
    variant: str = ""  # the config or caller that tells it from other models of the same name
    optimizer: Value[str] = UNKNOWN  # the one that the code hands its parameters to, as `memory.OPTIMIZERS` names it
    native: bool = False
    problems: list[Problem] = field(default_factory=list)
    tableless: list[Feature] = field(default_factory=list)
    settings: Node | None = None  # its `embedlint:` mapping
    unmatched_evidence: tuple[str, ...] = ()

    def identity_of(self, part: Table | Feature) -> str:
        """What evidence, baselines and `diff` know a table or feature by, such as `TwoTower.user.ids`."""
        return f"{self.name}.{part.name}" if self.name else part.name

    @property
    def features(self) -> list[Feature]:
        """The model's features, each once, though several tables may share it."""
        return list(dict.fromkeys([feature for table in self.tables for feature in table.features] + self.tableless))


# Each gives the values of all the fields, in the order in which the constructor takes them.
table_fields, feature_fields = (attrgetter(*kind.__dataclass_fields__) for kind in (Table, Feature))
