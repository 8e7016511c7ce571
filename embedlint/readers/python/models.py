"""Sorting one run's tables into models, and giving them names, ties and roles."""

import ast
import re
from collections import Counter
from collections.abc import Hashable
from functools import cache

from embedlint.core.model import Model, Table, Value
from embedlint.core.source import Span
from embedlint.project.store import Store
from embedlint.python.catalogs import kinds
from embedlint.python.queries import text_of
from embedlint.python.reach import Reach
from embedlint.python.syntax import last_name
from embedlint.python.tracing import Run
from embedlint.python.values import Built, Instance
from embedlint.readers.python.dataflow import Dataflow
from embedlint.readers.python.declarations import Declaration
from embedlint.readers.python.literals import count_readers
from embedlint.readers.python.ranges import add_ranges
from embedlint.readers.python.terms import assuming
from embedlint.readers.python.wiring import Wiring
from embedlint.readers.values import CODEBOOK, distinct_names, share_by_name

_TRANSFORMER = re.compile(
    r"(?i)transformer|multi_?head|self_?att(?:ention|n)|d_model|lm_head|(?:\b|_)n(?:um)?_?(?:attention_)?heads?\b"
    r"|pos(?:ition(?:al)?)?_?e(?:mb|nc)|\bwpe\b|embed_(?:tokens|positions)"
)
_HIDDEN_SIZES = {"hidden_size", "n_embd", "d_model"}


def models_of(run: Run, store: Store, reach: Reach) -> list[Model]:
    wiring = Wiring(run.trace)
    declarations = [each for each in wiring.declarations.values() if not each.built.place.from_config]
    if not declarations:
        return []
    add_ranges(run, declarations)
    dataflow = Dataflow(run.trace, wiring)
    homes = _homes(list(wiring.declarations.values()))
    _tie(wiring.ties, homes)
    dataflow.tie_tables(homes)
    _give_roles(declarations)
    count_readers(run, declarations, store, reach)
    models = [_model(group, dataflow.optimizer_of(group)) for group in _own_groups(run, wiring, declarations, homes)]
    if models:
        models[0].problems += run.problems
    return models


def _own_groups(
    run: Run, wiring: Wiring, declarations: list[Declaration], homes: dict[Declaration, Hashable]
) -> list[list[Declaration]]:
    """The tables of each model that this run has to report."""
    groups: dict[Hashable, list[Declaration]] = {}
    for declaration in declarations:
        groups.setdefault(homes[declaration], []).append(declaration)
    # What an imported module builds by itself, or the script before a function is followed alone, is reported there.
    new = {built for built in run.trace.built[run.trace.first_new :] if not built.place.importing}
    tied_here = {each for built, members in wiring.ties if built in new for each in members}
    return [group for group in groups.values() if any(each.built in new or each in tied_here for each in group)]


def _model(group: list[Declaration], optimizer: Value[str]) -> Model:
    owner = group[0].position.owner
    code = owner.of if isinstance(owner, Instance) else owner
    assert code
    name, module = code.name, code.module
    own_spans = (each.table.span for each in group if each.table.span.source is module.source)
    tables = _tables(group)
    return Model(next(own_spans, None) or Span(module.source, 0, 0), tables, name, optimizer=optimizer)


def _homes(declarations: list[Declaration]) -> dict[Declaration, Hashable]:
    """A model is an owner's tables under one condition. A name that is declared again starts another."""
    homes: dict[Declaration, Hashable] = {}
    seen: dict[Hashable, dict[object, int]] = {}
    for each in declarations:
        built, owner = each.built, each.position.owner
        born = owner.born if isinstance(owner, Instance) else owner.names.born
        home = (owner, built.place.arm if built.place.arm > born else 0)
        name = each.table.features[0].name if built.constructor.kind == kinds.SPARSE_FEATURE else each.table.name
        earlier = seen.setdefault((home, name), {}) if each.named else {}
        # A loop's variable holds each of its tables in turn, and all of them may be kept.
        generation = earlier.setdefault(built if _states_name(each) else built.call, len(earlier))
        if name != each.table.name:  # a DeepCTR feature that borrows a table goes with the latest of that name
            generation = max(generation, len(seen.get((home, each.table.name), ())) - 1)
        homes[each] = (home, generation)
    return homes


def _states_name(declaration: Declaration) -> bool:
    return any(text_of(declaration.built[key]) for key in ("name", "feature"))


def _tie(ties: list[tuple[Built, list[Declaration]]], homes: dict[Declaration, Hashable]) -> None:
    """Tables that are used together are one model. One that is in two ties stays in the first."""
    for name, (_, members) in zip(distinct_names(built.title for built, _ in ties), ties, strict=True):
        free = [each for each in members if not each.table.tie]
        tied = next((each for each in members if each.table.tie), None)
        for each in free:
            each.table.tie = tied.table.tie if tied else name
            homes[each] = homes[tied or free[0]]


def _give_roles(declarations: list[Declaration]) -> None:
    verdicts: dict[ast.AST, bool] = {}
    file_has_transformer = cache(lambda module: _TRANSFORMER.search(module.code.text) is not None)
    for each in declarations:
        table, built = each.table, each.built
        if table.d.value == 1 and not table.tie:
            table.role = "linear"
        elif built.constructor.kind == kinds.LAYER and table.features[0].pooling.value == "none":
            if each.code not in verdicts:
                verdicts[each.code] = _is_transformer(each)
            is_hidden_size = not _HIDDEN_SIZES.isdisjoint(last_name(site.node) for site in built["d"].trail)
            is_codebook = re.search(CODEBOOK, f"{built.place.owner.name} {table.name}")  # its d is the network's, too
            if is_codebook or verdicts[each.code] or (is_hidden_size and file_has_transformer(built.call.module)):
                table.role = "backbone"


def _is_transformer(declaration: Declaration) -> bool:
    """Whether the code that builds or holds the table names a transformer's parts."""
    held = (
        str(name)
        for ancestor in declaration.position.ancestors
        for name in (ancestor.of and ancestor.of.name, *ancestor.attributes.by_key)
    )
    if _TRANSFORMER.search(" ".join(held)):
        return True
    module, parts = declaration.built.call.module, declaration.own_code()
    return any(_TRANSFORMER.search(" ".join(module.words_in(part))) for part in parts)


def _tables(group: list[Declaration]) -> list[Table]:
    """Only DeepCTR shares a table by name. Elsewhere the tables of one name are indexed, as a list's items are."""
    sharing = {each.table: each for each in group if _shares(each)}
    twins: set[Table] = set()
    for table in share_by_name(sharing):
        twins.update(table.twins)
        for twin in table.twins:
            _join(sharing[table], sharing[twin])
    tables = [each.table for each in group if each.table not in twins]
    for table, name in zip(tables, distinct_names(_indexed([table.name for table in tables])), strict=True):
        for feature in table.features:
            feature.name = name if feature.name == table.name else feature.name
        table.name = name
    return tables


def _indexed(names: list[str]) -> list[str]:
    totals, seen, indexed = Counter(names), Counter[str](), []
    for name in names:
        indexed.append(f"{name}.{seen[name]}" if totals[name] > 1 else name)
        seen[name] += 1
    return indexed


def _shares(declaration: Declaration) -> bool:
    built = declaration.built
    name = built["name"] if built["name"].value is not None else built["feature"]
    is_free = built.constructor.kind == kinds.SPARSE_FEATURE and not (declaration.alone or built.refused)
    return is_free and isinstance(name.value, str) and not name.assumed


def _join(first: Declaration, second: Declaration) -> None:
    twin = second.table
    for feature in twin.features:  # if their rows differ, that is one fault and not two
        feature.n = first.table.rows if feature.n is twin.rows and first.table.rows else feature.n
    if twin.backend == "torch":
        clause = "the declarations are meant to agree (DeepCTR-Torch uses the last one)"
    elif first.models.isdisjoint(second.models) and first.built.naming.statement != second.built.naming.statement:
        clause = "both declarations are passed to one model"
    else:
        return
    if twin.d.value != first.table.d.value:
        twin.d = assuming(twin.d, clause)
    if twin.rows and first.table.rows and twin.rows.value != first.table.rows.value:
        twin.rows = assuming(twin.rows, clause)
