"""Sorting tables into models, and giving them names, ties and roles."""

import ast
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache

from embedlint.model import Model, Table, Value
from embedlint.readers.python import catalog
from embedlint.readers.python.declarations import Declaration
from embedlint.readers.python.survey import Function, last_name
from embedlint.readers.python.wiring import Wiring
from embedlint.readers.values import share_by_name

_TRANSFORMER = re.compile(
    r"(?i)transformer|multi_?head|self_?att(?:ention|n)|d_model|lm_head|(?:\b|_)n(?:um)?_?(?:attention_)?heads?\b"
    r"|pos(?:ition(?:al)?)?_?e(?:mb|nc)|\bwpe\b|embed_(?:tokens|positions)"
)


def code_of(owner: ast.AST) -> Iterator[ast.AST]:
    """A class's or function's nodes; a module's own, without those of its classes and functions."""
    parts = owner.body if isinstance(owner, ast.Module) else [owner]
    own = (part for part in parts if part is owner or not isinstance(part, Function | ast.ClassDef))
    return (node for part in own for node in ast.walk(part))


def assemble(wiring: Wiring) -> list[Model]:
    declarations = list(wiring.declarations.values())
    homes = _homes(declarations)
    _tie(wiring.ties, homes)
    _give_roles(declarations)
    groups: dict[Hashable, list[Declaration]] = {}
    for declaration in declarations:
        groups.setdefault(homes[declaration], []).append(declaration)
    names = _distinct([group[0].built.place.owner.name for group in groups.values()])
    return [
        Model(group[0].table.span, _tables(group), name) for group, name in zip(groups.values(), names, strict=True)
    ]


def _homes(declarations: list[Declaration]) -> dict[Declaration, Hashable]:
    """A model is an owner's tables under one condition. A name that is declared again starts another."""
    homes: dict[Declaration, Hashable] = {}
    seen: dict[Hashable, dict[object, int]] = {}
    for each in declarations:
        built = each.built
        home = (built.place.owner.node, built.place.arm)
        # A loop's variable holds each of its tables in turn, and all of them may be kept.
        name = each.table.features[0].name if built.constructor.kind == catalog.SPARSE_FEATURE else each.table.name
        earlier = seen.setdefault((home, name), {}) if each.named else {}
        homes[each] = (home, earlier.setdefault(built if _states_name(each) else built.node, len(earlier)))
    return homes


def _states_name(declaration: Declaration) -> bool:
    return any(isinstance(declaration.built[key].value, str) for key in ("name", "feature"))


def _tie(ties: list[tuple[str, list[Declaration]]], homes: dict[Declaration, Hashable]) -> None:
    """Tables that are used together are one model. One that is in two ties stays in the first."""
    for name, (_, members) in zip(_distinct([title for title, _ in ties]), ties, strict=True):
        free = [each for each in members if not each.table.tie]
        tied = next((each for each in members if each.table.tie), None)
        for each in free:
            each.table.tie = tied.table.tie if tied else name
            homes[each] = homes[tied or free[0]]


def _give_roles(declarations: list[Declaration]) -> None:
    is_transformer = cache(_is_transformer)
    for each in declarations:
        if each.table.d.value == 1 and not each.table.tie:
            each.table.role = "linear"
        elif each.built.constructor.kind == catalog.LAYER and is_transformer(each.built.place.owner.node):
            each.table.role = "backbone"


def _is_transformer(owner: ast.AST) -> bool:
    words = {last_name(node) or getattr(node, "arg", None) or getattr(node, "name", None) for node in code_of(owner)}
    return _TRANSFORMER.search(" ".join(filter(None, words))) is not None


def _tables(group: list[Declaration]) -> list[Table]:
    """Only DeepCTR shares a table by name; elsewhere names that repeat are numbered."""
    sharing = [each for each in group if each.built.constructor.kind == catalog.SPARSE_FEATURE and _shares(each)]
    shared = share_by_name(each.table for each in sharing)
    twins = {twin for table in shared for twin in table.twins}
    for each in sharing:
        if each.table in twins and each.table.backend == "torch":
            _soften(each.table)
    tables = [each.table for each in group if each.table not in twins]
    for table, name in zip(tables, _distinct([table.name for table in tables]), strict=True):
        for feature in table.features:
            feature.name = name if feature.name == table.name else feature.name
        table.name = name
    return tables


def _shares(declaration: Declaration) -> bool:
    built = declaration.built
    name = built["name"] if built["name"].value is not None else built["feature"]
    return isinstance(name.value, str) and not name.assumed


def _soften(twin: Table) -> None:
    """DeepCTR-Torch builds a shared table from its last declaration, so code in which they disagree may well run."""
    clause = "the declarations are meant to agree (DeepCTR-Torch uses the last one)"
    rows = twin.rows or twin.d
    twin.d = Value(twin.d.value, twin.d.span, twin.d.assumed or clause, twin.d.derived)
    twin.rows = Value(rows.value, rows.span, rows.assumed or clause, rows.derived)


def _distinct(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        numbered = name
        while totals[name] > 1 and numbered in totals:
            numbered = f"{name}[{seen[name]}]"
            seen[name] += 1
        distinct.append(numbered)
    return distinct
