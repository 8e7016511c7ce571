"""Values from other frameworks' files. What we cannot make out is unknown, not an error: they may accept it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from embedlint.core.dtypes import DType, parse_dtype
from embedlint.core.keys import key_of
from embedlint.core.model import FULL_PRECISION, NO, UNKNOWN, UNPOOLED, YES, Feature, Table, Value
from embedlint.core.units import parse_count
from embedlint.spec import scalars
from embedlint.syntax.tree import Computed, Node, Scalar, Sequence, is_unknown

T = TypeVar("T")
# The names of a vector quantiser's parts.
CODEBOOK = r"(?i)vq(?!a)|rq.?vae|vector.?quant|quantizer|codebook|commit(?:ment|.?loss|.?cost|.?weight)"
_FLAGS = dict.fromkeys(("true", "t", "yes", "on", "1"), True) | dict.fromkeys(("false", "f", "no", "off", "0"), False)


def located(value: T | None, node: Scalar) -> Value[T]:
    """A value with the provenance of the scalar that gives it.

    Its span is the scalar, whose `origin` is the literal if it is an alias or a reference. A literal in another file
    is the span itself, since that is the file to change.
    """
    literal = node.origin if node.origin and isinstance(node.origin, Scalar) else node
    computed = type(literal) is Computed
    if literal.source is node.source:
        return Value(value, node, None, computed, literal.readers)
    return Value(value, literal, None, computed, literal.readers, via=(node,))


def parsed(node: Node | None, parse: Callable[[str], T | None], default: Value[T] = UNKNOWN) -> Value[T]:
    """The value of a node: `default` if it is absent or null, and unknown if `parse` cannot read it."""
    if node is None or (isinstance(node, Scalar) and node.is_null):
        return default
    if not isinstance(node, Scalar) or is_unknown(node):
        return Value(None, node)
    try:
        return located(parse(node.text), node)
    except ValueError:
        return Value(None, node)


def count(node: Node | None, default: Value[int] = UNKNOWN) -> Value[int]:
    """A node's integer. Sizes below 1 become unknown later, in `checks`."""
    return parsed(node, parse_count, default)


def dtype(node: Node | None, default: Value[DType] = FULL_PRECISION) -> Value[DType]:
    return parsed(node, parse_dtype, default)


def flag(node: Node | None, default: Value[bool] = NO) -> Value[bool]:
    return parsed(node, lambda text: _FLAGS.get(text.lower()), default)


def pooling(node: Node | None, default: Value[str]) -> Value[str]:
    """Reads `mean`, `SUM` or `PoolingType.SUM`."""
    return parsed(node, lambda text: scalars.pooling(text.rpartition(".")[2]), default)


def text(node: Node | None) -> str | None:
    return parsed(node, str).value


def items(node: Node | None) -> list[Node]:
    """A list's items; a single value counts as a list of one."""
    if node is None or (isinstance(node, Scalar) and node.is_null):
        return []
    return node.items if isinstance(node, Sequence) else [node]


def plus(value: Value[int], extra: int) -> Value[int]:
    if not extra or value.value is None:
        return value
    return value.replace(value=value.value + extra, computed=True)


def feature_of(table: Table, name: str | None = None) -> Feature:
    """Gives a table the feature that its file leaves implicit: one id at a time, from all of its rows."""
    feature = Feature(name or table.name, table.span, table.name_span, n=table.rows or UNKNOWN, pooling=UNPOOLED)
    table.features.append(feature)
    return feature


def set_padding_length(feature: Feature, length: Value[int]) -> None:
    """Sets k from a framework's padding length: a maximum, with repeats, that real bags may never reach."""
    feature.at_most, feature.repeats = True, YES
    clause = f"lookups of `{feature.name}` really reach their maximum length of {length.value or 0:,} ids"
    feature.k = Value(length.value, length.span, clause if length.value else None, computed=True, key=key_of(length))


def set_mean_length(feature: Feature, length: Value[int]) -> None:
    clause = f"lookups of `{feature.name}` have their mean length of {length.value or 0:,} ids"
    feature.k = Value(length.value, length.span, clause if length.value else None, computed=True)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Numbers the names that came before: `a`, `a#2`, `a#3`."""
    distinct: dict[str, None] = {}
    last_number: dict[str, int] = {}
    for name in names:
        numbered = name
        while numbered in distinct:
            last_number[name] = last_number.get(name, 1) + 1
            numbered = f"{name}#{last_number[name]}"
        distinct[numbered] = None
    return list(distinct)


def share_by_name(declarations: Iterable[Table]) -> list[Table]:
    """One table for each name. Later declarations become its twins, and give it their features."""
    groups: dict[str, list[Table]] = {}
    for table in declarations:
        groups.setdefault(table.name, []).append(table)
    for first, *twins in groups.values():
        if twins:
            first.twins = tuple(twins)
            first.features = list(dict.fromkeys(feature for table in (first, *twins) for feature in table.features))
    return [group[0] for group in groups.values()]
