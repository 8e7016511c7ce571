"""What the code around a table says of it: collections that tie widths, features and weights."""

import re
from collections.abc import Callable, Iterator
from copy import copy

from embedlint.core.dtypes import parse_dtype
from embedlint.core.model import ONE, UNPOOLED, WEIGHT_BITS, Feature, Value
from embedlint.core.source import Span
from embedlint.python.catalogs import kinds
from embedlint.python.queries import built_in, elements, last_name_of, length, text_of, truth
from embedlint.python.trace import Trace
from embedlint.python.values import NONE, Applied, Built, Term, options_of
from embedlint.readers.literals import unfixable
from embedlint.readers.python import hugectr, rechub, terms, transformers
from embedlint.readers.python.declarations import Declaration, Declarer, name_span
from embedlint.readers.python.terms import assuming, surely
from embedlint.readers.python.transformers.inputs import added_token
from embedlint.readers.values import plus, set_padding_length
from embedlint.spec import scalars

# DeepCTR's and DeepMatch's attention models pick their sequences by name, and pool the other variable-length features.
_ATTENDED = re.compile(r"(?:(?:neg_)?hist|sess_\d+)_(.*)", re.DOTALL)
_ATTENTION_MODEL = re.compile(r"\b(?:DIN|DIEN|BST|DSIN|MIND|ComiRec)\b")


class Wiring:
    """A trace's tables, with what the calls around them add: their features, and the ties among their widths."""

    def __init__(self, trace: Trace) -> None:
        calls = trace.built
        tables = [built for built in calls if built.constructor.kind in kinds.TABLE_KINDS]
        self.declarer = Declarer(trace, tables)
        self.declarations = {
            built: self.declarer.declare(built) for built in tables if built.constructor.kind != kinds.TRANSFORMER
        }
        rechub.share_tables(self.declarations)
        self.ties: list[tuple[Built, list[Declaration]]] = []
        self._with_features: set[Declaration] = set()
        self._wide: set[Declaration] = set()
        files = {built.call.module for built in calls if built.constructor.kind == kinds.SEQUENCE_FEATURE}
        self._attends = any(_ATTENTION_MODEL.search(module.code.text) for module in files)
        self._apply_calls(calls)
        self._complete_tables(trace)
        # One such call gives several tables, and what it returns is not the output of any of them.
        self.declarations |= {copy(each.built): each for each in transformers.declare(trace, self.declarer)}

    def _apply_calls(self, calls: list[Built]) -> None:
        """Adds what each call says of its tables, kind by kind, since later kinds build on earlier ones."""
        steps: dict[str, Callable[[Built], None]] = {
            kinds.LAYER: self._layer,
            kinds.FEATURE: self._feature,
            kinds.COLLECTION: self._collection,
            kinds.CTR_MODEL: self._ctr_model,
            kinds.SEQUENCE_FEATURE: self._variable_length,
        }
        for kind, step in steps.items():
            for built in calls:
                if built.constructor.kind == kind:
                    step(built)

    def _complete_tables(self, trace: Trace) -> None:
        """Sets the sizes that can be told only once every call has been seen."""
        for declaration in self._wide:
            if not declaration.models:  # the linear part keeps one weight for each id
                declaration.table.d, declaration.alone = ONE, True
        for built, declaration in self.declarations.items():
            if declaration.table.backend == "hugectr":
                hugectr.complete(declaration.table, built, trace)
            if last_name_of(built["rows"].value) == "vocab_size":
                declaration.table.added_token = added_token(built, trace)

    def _tables(self, term: Term, possible: bool = False) -> Iterator[Declaration]:
        """Those in a list, in a collection, or wrapped in variable-length features."""
        for outer in built_in(term, possible):
            for built in (outer, *built_in(outer["table"]), *built_in(outer["tables"], possible)):
                if built in self.declarations:
                    yield self.declarations[built]

    def _tie(self, built: Built, members: list[Declaration]) -> None:
        if not (members and (surely(built["tied"], True) or surely(built["also_tied"], True))):
            return
        self.ties.append((built, members))
        conditional = any(built.place.arm not in (0, each.built.place.arm) for each in members)
        if conditional and len({each.table.d.value for each in members} - {None}) > 1:
            for each in members:
                each.table.d = assuming(each.table.d, f"the `{built.title}` on {built.call.line} is built")

    def _collection(self, built: Built) -> None:
        for listed in (built["tables"], built["other_tables"]):
            self._tie(built, list(self._tables(listed)))
        for table in (each.table for each in self._tables(built["tables"], possible=True)):
            table.backend = built["backend"].value or table.backend
            if built["matches_dense"].value:  # the last dense layer must be as wide
                table.d = unfixable(table.d)
            for feature in table.features if built["weighted"].value else ():
                feature.t = terms.weights(built["weighted"])

    def _ctr_model(self, built: Built) -> None:
        members, groups = list(self._tables(built["tables"])), built["groups"]
        if groups.value is None:
            self._tie(built, members)
        elif not groups.assumed:
            for group in {text_of(each) for each in elements(groups) or [groups]} - {None}:
                self._tie(built, [each for each in members if _is_in(each, group)])
        for declaration in self._tables(built["tables"], possible=True):
            declaration.models.add(built)
        if length(built["tables"]) is not None:
            self._wide.update(self._tables(built["wide"]))

    def _variable_length(self, built: Built) -> None:
        for declaration in self._tables(built["table"]):
            feature = declaration.table.features[0]
            declaration.alone |= built.refused
            declaration.table.span = feature.span = self._around(built, declaration)
            if not self._is_attended(declaration, feature):
                feature.pooling = terms.word(built["pooling"], scalars.pooling)
                feature.t = terms.weights(built["weighted"])
                set_padding_length(feature, terms.count(built["length"]))

    def _around(self, built: Built, declaration: Declaration) -> Span:
        outer, inner = built.call.span, declaration.table.span
        return outer if outer.source is inner.source and outer.start < inner.start < outer.end else inner

    def _is_attended(self, declaration: Declaration, feature: Feature) -> bool:
        named = _ATTENDED.fullmatch(feature.name)
        if not (named and declaration.models):
            return bool(named) and self._attends
        return all(_attends_to(model, named[1]) for model in declaration.models)

    def _feature(self, built: Built) -> None:
        for declaration in self._tables(built["table"]):
            table = declaration.table
            if declaration not in self._with_features:
                self._with_features.add(declaration)
                table.features.clear()
            feature = self.declarer.feature(table, declaration.built, text_of(built["name"]) or built.naming.text)
            feature.span, feature.name_span = self.declarer.span_of(built), name_span(built)
            ids, vectors = elements(built["input_shape"]), elements(built["output_shape"])
            if truth(built["positions"]) or (ids and vectors and len(vectors) > len(ids)):
                feature.pooling, feature.k = UNPOOLED, ONE
            elif ids and vectors:
                self._pad(feature, ids[-1])

    def _pad(self, feature: Feature, size: Term) -> None:
        if size.value == 1:
            feature.k = terms.count(size)
        else:
            set_padding_length(feature, terms.count(size))

    def _layer(self, built: Built) -> None:
        table = self.declarations[built].table
        feature = table.features[0]
        for use in built.uses:
            weights = use.arguments.get(2, "per_sample_weights")
            if weights and weights.value is not None and built["pooling"].value:
                doubt = use.conditional or any(each.value is None for each in options_of(weights))
                feature.t = Value(WEIGHT_BITS, assumed=f"`{feature.name}` is passed weights" if doubt else None)
            source = _source(use)
            if source and source.constructor.kind == kinds.INPUT:
                feature.id_type = terms.word(source["id_type"], parse_dtype)
            elif source and _yields_hashed_ids(source):
                feature.n = plus(terms.count(source["rows"]), -(table.reserved.value or 0))
                self.declarations[built].sizes.append(("n", source["rows"]))


def _yields_hashed_ids(layer: Built) -> bool:
    return layer.constructor.kind == kinds.HASHING and layer["output_mode"].value in (None, "int")


def _attends_to(model: Built, name: str) -> bool:
    history = elements(model["history"])
    return bool(model["attends"].value) and (history is None or any(text_of(each) in (name, None) for each in history))


def _is_in(declaration: Declaration, group: str | None) -> bool:
    own = declaration.built["group"]
    return own.value == group and not own.assumed


def _source(use: Applied) -> Built | None:
    """The layer or `Input` that a layer is called on, past any that leave their input as it is."""
    given = (use.arguments.get(0, "inputs") or NONE).value
    while isinstance(given, Applied) and given.layer.constructor.kind == kinds.PASS_THROUGH:
        given = (given.arguments.get(0, "inputs") or NONE).value
    if isinstance(given, Applied):
        return given.layer
    return given if isinstance(given, Built) else None
