"""The shapes that a section may take, and which entries mark it as ours and not someone else's `features:`."""

from collections.abc import Iterator

from embedlint.core.source import Span
from embedlint.core.spelling import fold
from embedlint.core.units import parse_count
from embedlint.readers.native.keys import ALL_KEYS, FEATURE_KEYS
from embedlint.syntax.tree import Mapping, Node, Pair, Scalar, Sequence, is_unknown, through

DENSE_TYPES = ("dense", "numeric")
_MAX_GROUP_DEPTH = 3
_BAG_FIELDS = frozenset({"k", "max_k", "pooling_factor"})
_ROW_FIELDS = frozenset({"rows", "padding_idx", "reserved"})
_PROSE_FIELDS = ("name", "type", "description")
_LEAST_VOCABULARY = 1000


class Member:
    """A feature or table as a section lists it. `name` is None for a list's item that has none."""

    __slots__ = ("body", "groups", "name", "span")

    def __init__(self, name: Scalar | None, span: Span, body: Node, groups: tuple[str, ...]) -> None:
        self.name = name
        self.span = span
        self.body = body
        self.groups = groups  # the names of the groups that it stands in, from the outermost

    @property
    def is_nested(self) -> bool:
        """Whether it stands in a group or in a list's one-key mapping, and so not directly in its section."""
        return bool(self.groups) or (isinstance(self.span, Mapping) and self.span is not self.body)


def members(section: Node, groups: tuple[str, ...] = ()) -> Iterator[Member]:
    """A section's entries, with those of its groups in their place."""
    for member in _listed(section, groups):
        name, body = member.name, member.body
        if not (_may_be_group(body) and name) or body is member.span or len(groups) == _MAX_GROUP_DEPTH:
            yield member
        elif fold(name.text).removesuffix("features") not in DENSE_TYPES:
            inside = list(members(body, (*groups, name.text)))
            yield from inside if any(is_sized(each.body) for each in inside) else [member]


def _listed(section: Node, groups: tuple[str, ...]) -> Iterator[Member]:
    if isinstance(section, Mapping):
        for name, body in section.entries():
            if not (groups and name.text in _PROSE_FIELDS and isinstance(body, Scalar)):
                yield Member(name, through(name, body), body, groups)
    elif isinstance(section, Sequence):
        yield from (_list_item(item, groups) for item in section.items)


def _list_item(item: Node, groups: tuple[str, ...]) -> Member:
    pairs = item.entries() if isinstance(item, Mapping) else []
    name = next((value for key, value in pairs if key.text.lower() == "name"), None)
    if isinstance(name, Scalar) and not name.is_null:
        return Member(name, item, item, groups)
    if len(pairs) == 1 and not isinstance(pairs[0][1], Scalar):
        return Member(pairs[0][0], item, pairs[0][1], groups)
    return Member(item if isinstance(item, Scalar) and is_unknown(item) else None, item, item, groups)


def _may_be_group(body: Node) -> bool:
    """Whether it holds other entries, or at least nothing that makes it an entry itself."""
    if not isinstance(body, Mapping) or body.tag:
        return isinstance(body, Sequence) and not body.tag
    pairs = body.entries()
    for key, value in pairs:
        if isinstance(value, Scalar):
            if (known := ALL_KEYS.find(key.text)) and known.field not in _PROSE_FIELDS:
                return False
        elif _is_nested_table(key, value):
            return False
    return bool(pairs)


def _is_nested_table(key: Scalar, value: Node) -> bool:
    return isinstance(value, Mapping) and not value.tag and FEATURE_KEYS.find(key.text) == FEATURE_KEYS["table"]


def flat_pairs(body: Node) -> list[Pair]:
    """A feature's keys, with those of a table that is nested in it. That table's `name` becomes the `table` key."""
    pairs: list[Pair] = []
    for key, value in body.entries() if isinstance(body, Mapping) else ():
        if isinstance(value, Mapping) and _is_nested_table(key, value):
            pairs += [(key if inner.text.lower() == "name" else inner, node) for inner, node in value.entries()]
        else:
            pairs.append((key, value))
    return pairs


def written_keys(body: Node) -> dict[str, str]:
    """An entry's keys, each with its value's text, which is empty for a list or mapping."""
    return {key.text: value.text if isinstance(value, Scalar) else "" for key, value in flat_pairs(body)}


def is_sized(body: Node) -> bool:
    """Whether it has any key that gives a size."""
    return not _fields(written_keys(body)).isdisjoint({"n", "d", "rows", "k"})


def marks_section(keys: dict[str, str], kind: str, strict: bool = False) -> bool:
    """Whether an entry with these keys is one of our features or tables. `strict` is for one in an unusual place."""
    fields = _fields(keys)
    if strict:
        has_numbers = len(fields - set(_PROSE_FIELDS)) > 1 and any(map(_count_in, keys.values()))
        if not has_numbers or (_foreign_values(keys) and keys.keys().isdisjoint({"n", "d"})):
            return False
    return _marks_tables(keys, fields) if kind == "tables" else "n" in fields or _is_feature_without_n(keys, fields)


def _marks_tables(keys: dict[str, str], fields: set[str]) -> bool:
    if "d" in keys or "D" in keys:
        return True
    if _is_record(keys):
        return False
    return len(fields & _ROW_FIELDS) > 1 or ("d" in fields and not fields.isdisjoint({*_ROW_FIELDS, "tie"}))


def _is_feature_without_n(keys: dict[str, str], fields: set[str]) -> bool:
    """Tells `{k: 100, d: 16}` and `{size: 1M, d: 16}` from ARIMA's `{p: 1, d: 1, q: 1}` or `{dim: 512}`."""
    if _is_record(keys):
        return False
    foreign = _foreign_values(keys)
    if _count_in(keys.get("d", keys.get("D", ""))) > 1:
        has_vocabulary = len(foreign) == 1 and _count_in(foreign[0]) >= _LEAST_VOCABULARY
        return not foreign or has_vocabulary or not fields.isdisjoint(_BAG_FIELDS)
    return not foreign and not fields.isdisjoint(_BAG_FIELDS) and not fields.isdisjoint({"d", "table"})


def _is_record(keys: dict[str, str]) -> bool:
    """Whether it has PyTorch's and TorchRec's own arguments, and so is left to the reader of records."""
    return "num_embeddings" in keys and "embedding_dim" in keys


def _foreign_values(keys: dict[str, str]) -> list[str]:
    return [value for key, value in keys.items() if not ALL_KEYS.find(key) and not key.startswith("x-")]


def _fields(keys: dict[str, str]) -> set[str]:
    known = (ALL_KEYS.find(key) or ALL_KEYS.get(ALL_KEYS.meant_by(key) or "") for key in keys)
    return {key.field for key in known if key}


def _count_in(text: str) -> int:
    """The count that the text spells, or 0 if it is not a count."""
    try:
        return parse_count(text)
    except ValueError:
        return 0
