"""What the code around a table says of it: collections that tie widths, features, pooling layers and weights."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from embedlint.dtypes import parse_dtype
from embedlint.model import ONE, UNKNOWN, UNPOOLED, Feature, Value
from embedlint.readers.python import catalog
from embedlint.readers.python.declarations import WEIGHT_BITS, Declaration, Declarer, surely, text_of
from embedlint.readers.python.terms import (
    OPAQUE,
    VARIES,
    Applied,
    Arguments,
    Built,
    Items,
    Term,
    built_in,
    elements,
    length,
    truth,
)
from embedlint.readers.values import set_padding_length
from embedlint.source import Span
from embedlint.spec import scalars

# DeepCTR's attention models pick their sequences by name, and pool the other variable-length features.
_ATTENDED = re.compile(r"(?:(?:neg_)?hist|sess_\d+)_(.*)", re.DOTALL)
_ATTENTION_MODEL = re.compile(r"\b(?:DIN|DIEN|BST|DSIN)\b")


class Wiring:
    def __init__(self, declarer: Declarer, calls: list[Built]) -> None:
        self.declarer = declarer
        self.declarations = {
            built: declarer.declare(built) for built in calls if built.constructor.kind in catalog.TABLE_KINDS
        }
        self.ties: list[tuple[str, list[Declaration]]] = []
        self._with_features: set[Declaration] = set()
        self._deep: set[Declaration] = set()
        self._wide: set[Declaration] = set()
        self._history: dict[Declaration, Built] = {}
        steps: dict[str, Callable[[Built], None]] = {
            catalog.STACK: _chain,
            catalog.LAYER: self._layer,
            catalog.POOL: self._pool,
            catalog.FEATURE: self._feature,
            catalog.COLLECTION: self._collection,
            catalog.CTR_MODEL: self._ctr_model,
            catalog.SEQUENCE_FEATURE: self._variable_length,
        }
        self._attends = "deepctr" in declarer.text.source.text and _ATTENTION_MODEL.search(declarer.text.source.text)
        for kind, step in steps.items():
            for built in calls:
                if built.constructor.kind == kind:
                    step(built)
        for declaration in self._wide - self._deep:
            declaration.table.d = ONE

    def _tables(self, term: Term, possible: bool = False) -> Iterator[Declaration]:
        """Those in a list, in a collection, or wrapped in variable-length features."""
        for outer in built_in(term, possible):
            for built in (outer, *built_in(outer["table"]), *built_in(outer["tables"], possible)):
                if built in self.declarations:
                    yield self.declarations[built]

    def _tie(self, built: Built, members: list[Declaration]) -> None:
        if surely(built["tied"], True) and members:
            self.ties.append((built.title, members))

    def _collection(self, built: Built) -> None:
        self._tie(built, list(self._tables(built["tables"])))
        for table in (each.table for each in self._tables(built["tables"], possible=True)):
            table.backend = built["backend"].value or table.backend
            for feature in table.features if built["weighted"].value else ():
                feature.t = self.declarer.weights(built["weighted"])

    def _ctr_model(self, built: Built) -> None:
        members, groups = list(self._tables(built["tables"])), built["groups"]
        if groups.value is None:
            self._tie(built, members)
        elif not groups.assumed:
            for group in {text_of(each) for each in elements(groups) or [groups]} - {None}:
                self._tie(built, [each for each in members if _is_in(each, group)])
        deep = list(self._tables(built["tables"], possible=True))
        self._deep.update(deep)
        self._history |= dict.fromkeys(deep, built)
        if length(built["tables"]) is not None:
            self._wide.update(self._tables(built["wide"]))

    def _variable_length(self, built: Built) -> None:
        for declaration in self._tables(built["table"]):
            feature = declaration.table.features[0]
            declaration.table.span = feature.span = self._around(built, declaration)
            if not self._is_attended(declaration, feature):
                feature.pooling = self.declarer.word(built["pooling"], scalars.pooling)
                feature.t = self.declarer.weights(built["weighted"])
                set_padding_length(feature, self.declarer.count(built["length"]))

    def _around(self, built: Built, declaration: Declaration) -> Span:
        outer, inner = self.declarer.span_of(built), declaration.table.span
        return outer if outer.start <= inner.start < outer.end else inner

    def _is_attended(self, declaration: Declaration, feature: Feature) -> bool:
        named, model = _ATTENDED.fullmatch(feature.name), self._history.get(declaration)
        if not (named and (model["attends"].value if model else self._attends)):
            return False
        history = elements(model["history"]) if model else None
        return history is None or any(text_of(each) in (named[1], None) for each in history)

    def _feature(self, built: Built) -> None:
        for declaration in self._tables(built["table"]):
            table = declaration.table
            if declaration not in self._with_features:
                self._with_features.add(declaration)
                table.features.clear()
            feature = self.declarer.feature(table, declaration.built, text_of(built["name"]) or built.label.text)
            feature.span, feature.name_span = self.declarer.span_of(built), self.declarer.text.span(built.node.func)
            ids, vectors = elements(built["input_shape"]), elements(built["output_shape"])
            if truth(built["positions"]) or (ids and vectors and len(vectors) > len(ids)):
                feature.pooling, feature.k = UNPOOLED, ONE
            elif ids and vectors:
                self._pad(feature, ids[-1])

    def _pad(self, feature: Feature, size: Term) -> None:
        if size.value == 1:
            feature.k = self.declarer.count(size)
        else:
            set_padding_length(feature, self.declarer.count(size))

    def _layer(self, built: Built) -> None:
        feature = self.declarations[built].table.features[0]
        for use in built.uses:
            weights = use.arguments.get(2, "per_sample_weights") if built["backend"].value == "torch" else None
            if weights and weights.value is not None and built["pooling"].value:
                doubt = use.conditional or weights.value is VARIES.value
                feature.t = Value(WEIGHT_BITS, assumed=f"`{feature.name}` is passed weights" if doubt else None)
            source = _source(use)
            if source and source.constructor.kind == catalog.INPUT:
                feature.id_type = self.declarer.word(source["id_type"], parse_dtype)
            elif source and source.constructor.kind == catalog.HASHING:
                feature.n = self.declarer.count(source["rows"])
                self.declarations[built].sizes.append(source["rows"])

    def _pool(self, built: Built) -> None:
        for use in built.uses if built["data_format"].value in (None, "channels_last") else ():
            lookup = _input(use)
            if isinstance(lookup, Applied) and lookup.layer in self.declarations:
                feature = self.declarations[lookup.layer].table.features[0]
                feature.pooling, feature.k = Value(built["pooling"].value), UNKNOWN
                self._pad(feature, _input_length(lookup))


def _is_in(declaration: Declaration, group: str | None) -> bool:
    own = declaration.built["group"]
    return own.value == group and not own.assumed


def _chain(stack: Built) -> None:
    """A Sequential calls each of its layers on what the one before returns."""
    layers: Items = stack["layers"].value
    for before, layer in pairwise([OPAQUE, *layers.certain] if layers.exact else []):
        if isinstance(before.value, Built):
            flowing = Term(before.value.uses[-1]) if before.value.constructor.kind != catalog.INPUT else before
        else:
            flowing = OPAQUE
        if isinstance(layer.value, Built):
            layer.value.uses.append(Applied(layer.value, Arguments([flowing], {})))


def _input(use: Applied) -> object:
    """What a layer is called on, looking through those that leave it as it is."""
    given = (use.arguments.get(0, "inputs") or OPAQUE).value
    while isinstance(given, Applied) and given.layer.constructor.kind == catalog.PASS_THROUGH:
        given = (given.arguments.get(0, "inputs") or OPAQUE).value
    return given


def _source(use: Applied) -> Built | None:
    given = _input(use)
    return given.layer if isinstance(given, Applied) else given if isinstance(given, Built) else None


def _input_length(lookup: Applied) -> Term:
    if lookup.layer["length"].value is not None:
        return lookup.layer["length"]
    source = _source(lookup)
    shape = elements(lookup.layer["shape"]) or (elements(source["shape"]) if source else None)
    return shape[-1] if shape else OPAQUE
