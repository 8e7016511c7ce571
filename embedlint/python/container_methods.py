"""The methods of lists, dicts and sets."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from embedlint.python import operators, unknowns
from embedlint.python.containers import (
    as_list,
    delete_item,
    get_item,
    is_certain_index,
    keywords_of,
    pairs_in,
    set_item,
    shallow_copy,
    unknown_item,
    update,
)
from embedlint.python.relevance import registry
from embedlint.python.syntax import MUTATORS
from embedlint.python.values import CONSTANTS, NONE, Arguments, Entries, Items, Site, Term, derived, unknown

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter


def call_method(interp: Interpreter, whole: Term, name: str, arguments: Arguments, site: Site) -> Term | None:
    """The result of a method of a list, dict or set, or None if it has no such method that is followed."""
    method = (_LIST_METHODS if isinstance(whole.value, Items) else _DICT_METHODS).get(name)
    result = method(interp, whole, arguments, site) if method and not arguments.more_positional else None
    if result is None and name in MUTATORS:
        interp.heap.forget(whole.value)
        interp.heap.escape(arguments.terms, f"nothing changes what {site.line} stores")
        return unknown(site)
    return result


def _append(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term:
    interp.heap.extend(whole.value, Term(Items(arguments.positional[-1:])))
    return NONE


def _extend(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term:
    interp.heap.extend(whole.value, as_list(interp, arguments.get(0) or NONE, site))
    return NONE


def _insert(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term | None:
    held, index, item = whole.value, arguments.get(0), arguments.get(1)
    if not (index and item and is_certain_index(interp, held, index)):
        return None
    held.certain.insert(max(-len(held.certain), min(index.value, len(held.certain))), item)
    return NONE


def _get(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term | None:
    key, default = arguments.get(0, "key"), arguments.get(1, "default", "default_value") or NONE
    if key is None:
        return None
    if isinstance(key.value, CONSTANTS) and not registry(interp, whole.value, site):
        found = unknowns.entry(interp, whole, key.value, site, default)
        return found.assuming(key.assumed) if found else unknown_item(whole, key, site)
    return get_item(interp, whole, key, site)


def _pop(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term | None:
    found = _get(interp, whole, arguments, site)
    if found:
        delete_item(interp, whole, arguments.get(0, "key") or NONE, site)
    return found


def _set_default(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term | None:
    found = _get(interp, whole, arguments, site)
    key = arguments.get(0, "key") or NONE
    if found:
        set_item(interp, whole, key, found if key.known else arguments.get(1, "default") or NONE, site)
    return found


def _update(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term | None:
    first = arguments.get(0)
    is_set = first and isinstance(first.value, Items) and pairs_in(interp, first) is None
    if is_set:
        return None
    for source in (*arguments.positional, keywords_of(arguments)):
        update(interp, whole.value, source, site)
    return NONE


def _add(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term:
    set_item(interp, whole, arguments.get(0) or unknown(), NONE, site)
    return NONE


def _view(method: str) -> Method:
    def view(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term:
        held: Entries = whole.value
        interp.steps -= len(held.by_key)
        pairs = [(Term(key, whole.where, computed=True), term) for key, term in held.by_key.items()]
        members = [
            Term(Items([key, whole.part(term)], immutable=True))
            if method == "items"
            else whole.part(key if method == "keys" else term)
            for key, term in pairs
        ]
        items = Items(members, held.exact, is_lazy=True, doubt=held.doubt)
        if not held.exact:
            operators.take_length(items, whole, site)
            items.made_from = derived("method", site, held.rest or whole, method)
        return Term(items, site, whole.assumed)

    return view


def _copy(interp: Interpreter, whole: Term, arguments: Arguments, site: Site) -> Term:
    return shallow_copy(interp, whole, site)


Method = Callable[["Interpreter", Term, Arguments, Site], Term | None]
_LIST_METHODS: dict[str, Method] = {
    **dict.fromkeys(("append", "add_module"), _append),
    "extend": _extend,
    "insert": _insert,
    "copy": _copy,
}
_DICT_METHODS: dict[str, Method] = {
    "get": _get,
    "pop": _pop,
    "setdefault": _set_default,
    "update": _update,
    "add": _add,
    **dict.fromkeys(("copy", "clone", "to_dict", "dict", "model_dump"), _copy),
    **{name: _view(name) for name in ("keys", "values", "items")},
}
