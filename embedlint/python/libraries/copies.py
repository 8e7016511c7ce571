"""Shallow and deep copies of lists, dicts, configs and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from embedlint.python import containers, layers, relevance
from embedlint.python.catalogs import kinds
from embedlint.python.catalogs.catalog import Catalog
from embedlint.python.values import NONE, Arguments, Built, Entries, Instance, Items, Opaque, Site, Term, derived

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

catalog = Catalog()
_MAX_NESTING = 8


@catalog.function("copy.copy")
def _copy(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    return _shallow_copy(interp, arguments.positional[0], site) if arguments.positional else None


@catalog.function("copy.deepcopy")
def _deepcopy(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    original = arguments.get(0, "x")
    if original and isinstance(original.value, Built) and original.value.constructor.kind == kinds.LAYER:
        return layers.duplicate(interp, original.value, site)
    return original and deep_copy(interp, original, site)


@catalog.function("dataclasses.asdict")
def _as_dict(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    record = arguments.get(0, "obj") or NONE
    if isinstance(record.value, Instance):
        record = Term(record.value.attributes, site, record.assumed)
    is_config = isinstance(record.value, Entries) or (isinstance(record.value, Opaque) and record.value.config)
    return deep_copy(interp, record, site) if is_config else None


def _shallow_copy(interp: Interpreter, term: Term, site: Site) -> Term | None:
    """Configs are copied. A copy of a module that may hold tables is left unknown."""
    held = term.value
    interp.steps -= 1
    if isinstance(held, Opaque):
        return term if held.config and not held.assigned else None
    if not isinstance(held, (Items, Entries, Instance)):
        return term
    may_have_tables = isinstance(held, Instance) and held.of and relevance.leads_to_table(interp, held.of)
    if may_have_tables or interp.steps < 0:
        return None
    copy = containers.shallow_copy(interp, term, site)
    return Term(Instance(held.of, copy.value) if isinstance(held, Instance) else copy.value, site, term.assumed)


def deep_copy(interp: Interpreter, term: Term, site: Site, depth: int = 0) -> Term | None:
    """None where the copy is not known."""

    def inner(member: Term) -> Term:
        if not isinstance(member.value, (Items, Entries, Instance)):
            return member
        return deep_copy(interp, member, site, depth + 1) or derived("call", site, None)

    copy = _shallow_copy(interp, term, site) if depth <= _MAX_NESTING else None
    held = copy.value if copy else None
    members = held.attributes if isinstance(held, Instance) else held
    if isinstance(members, Items):
        members.certain[:] = map(inner, members.certain)
    elif isinstance(members, Entries):
        members.by_key = {key: inner(member) for key, member in members.by_key.items()}
    return copy
