"""Reading, setting and merging the items of lists and dicts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from embedlint.python import attributes, operators, unknowns
from embedlint.python.catalogs.catalog import first_result
from embedlint.python.heap import MAX_ITEMS
from embedlint.python.queries import elements, slice_bounds
from embedlint.python.relevance import registry
from embedlint.python.trace import Operation
from embedlint.python.values import (
    CONSTANTS,
    NO_ARGUMENTS,
    Arguments,
    Built,
    Class,
    Entries,
    Imported,
    Instance,
    Items,
    Opaque,
    Site,
    Term,
    derived,
    doubt_in,
    options_of,
    read_once,
    unknown,
    unseen_keywords,
)

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

_MAX_SAMPLES = 16  # of the entries that are stored under unknown keys


def subscript(interp: Interpreter, whole: Term, key: Term, site: Site) -> Term:
    """`whole[key]`, which may add an entry to a `defaultdict`."""
    held = whole.value
    if isinstance(held, Entries) and held.factory:
        is_stored = isinstance(key.value, CONSTANTS) and key.value in held.by_key
        if not is_stored:
            set_item(interp, whole, unknown(), interp.call(held.factory, NO_ARGUMENTS, site), site)
    return get_item(interp, whole, key, site)


def get_item(interp: Interpreter, whole: Term, key: Term, site: Site) -> Term:
    held = whole.value
    if isinstance(held, Opaque):
        return _item_of_opaque(interp, whole, key, site)
    if isinstance(held, Instance) and (method := attributes.find_attribute(interp, whole, "__getitem__", site)):
        return interp.call(method, Arguments.of(key), site)
    if isinstance(held, Class) or (isinstance(held, Imported) and held.dotted.rpartition(".")[2][:1].isupper()):
        return whole  # a generic type
    found = _item_of_entries(interp, whole, key, site) if isinstance(held, Entries) else _item_of_list(whole, key, site)
    if found:
        return found
    if isinstance(held, (Items, Entries)):
        members = held.certain + held.possible if isinstance(held, Items) else list(held.by_key.values())
        interp.heap.escape(members[:64], f"what {site.line} picks from it is not changed")
    return unknown_item(whole, key, site)


def unknown_item(whole: Term, key: Term, site: Site) -> Term:
    name = key.value if isinstance(key.value, CONSTANTS) else None

    def make() -> Term:
        return derived("item", site, whole, name, Arguments.of(key))

    is_repeatable = isinstance(whole.value, (Opaque, Entries, Items)) and isinstance(key.value, (Opaque, *CONSTANTS))
    return read_once(whole.value, ("part", key.value), make) if is_repeatable else make()


def _item_of_opaque(interp: Interpreter, whole: Term, key: Term, site: Site) -> Term:
    models = interp.catalog.method.named("__getitem__") if isinstance(whole.value, Built) else ()
    if result := first_result(model(interp, whole, Arguments.of(key), site) for model in models):
        return result
    options = options_of(whole)
    if len(options) > 1 and all(isinstance(each.value, (Items, Entries)) for each in options):
        return interp.heap.either([get_item(interp, each, key, site) for each in options])
    if isinstance(key.value, CONSTANTS):
        return unknowns.part(whole, "item", key.value, site).assuming(key.assumed)
    return unknown_item(whole, key, site)


def _item_of_list(whole: Term, key: Term, site: Site) -> Term | None:
    held, index = whole.value, key.value
    if (bounds := slice_bounds(index)) and isinstance(held, (Items, str)):
        return operators.sliced(whole, site, bounds)
    if not isinstance(held, Items):
        return None
    if held.exact and type(index) is int and -len(held.certain) <= index < len(held.certain):
        return whole.part(held.certain[index]).assuming(key.assumed)
    # The one layer that a loop of unknown length makes stands for each of them.
    are_alike = not held.certain and len(held.possible) == 1 and getattr(held.possible[0].value, "place", None)
    return held.possible[0] if are_alike else None


def _item_of_entries(interp: Interpreter, whole: Term, key: Term, site: Site) -> Term | None:
    held: Entries = whole.value
    is_decided = isinstance(key.value, CONSTANTS) and (not key.assumed or key.assumed in interp.trace.premises)
    if not is_decided and (registered := registry(interp, held, site)):
        return registered
    if isinstance(key.value, (*CONSTANTS, Instance, Class)):
        found = unknowns.entry(interp, whole, key.value, site)
        return found and found.assuming(key.assumed)
    return None


def set_item(interp: Interpreter, whole: Term, key: Term, term: Term, site: Site) -> None:
    held, heap = whole.value, interp.heap
    if isinstance(held, Entries):
        _set_entry(interp, held, key, term, site)
    elif isinstance(held, Instance) and (method := attributes.find_attribute(interp, whole, "__setitem__", site)):
        interp.call(method, Arguments.of(key, term), site)
    elif isinstance(held, Opaque) and isinstance(key.value, CONSTANTS):
        unknowns.assign_part(interp, whole, key.value, term, site)
    elif not isinstance(held, Items):
        heap.escape([whole, term], f"{site.line} does not change it")
        stored = derived("operator", site, whole, "Store", Arguments.of(key, term))
        interp.trace.operations.append(Operation(stored.value, interp.place))
    elif is_certain_index(interp, held, key) and -len(held.certain) <= key.value < len(held.certain):
        held.certain[key.value] = term
    else:
        heap.forget(held)
        heap.escape([term], f"nothing changes what {site.line} stores")


def is_certain_index(interp: Interpreter, items: Items, index: Term) -> bool:
    """Whether a change at this index is known to happen at just that place, on every path."""
    return type(index.value) is int and not index.assumed and items.exact and interp.heap.is_certain(items)


def _set_entry(interp: Interpreter, entries: Entries, key: Term, term: Term, site: Site) -> None:
    if isinstance(key.value, (*CONSTANTS, Instance, Class)):
        interp.heap.set_entry(entries, key.value, term)
        if key.assumed and key.assumed not in interp.trace.premises:
            entries.doubt = entries.doubt or key.assumed
    elif mapping := _mapping_behind(key):
        update(interp, entries, mapping, site)
    else:
        interp.heap.lose_count(entries)
        interp.trace.mappings[entries] = None
        if len(entries.possible) < _MAX_SAMPLES:
            entries.possible.append((key, term))
        interp.heap.escape([Term(entries)], f"{site.line} does not replace it")


def _mapping_behind(key: Term) -> Term | None:
    """The unknown config whose keys a loop is going through."""
    term: Term | None = key
    is_looped_over = False
    while term and isinstance(held := term.value, (Opaque, Items)):
        if isinstance(held, Items):
            term = held.made_from
        elif held.config:
            return term if is_looped_over else None
        elif held.kind == "method" and held.name not in ("items", "keys"):
            return None
        else:
            is_looped_over |= held.kind == "element"
            term = held.subject
    return None


def delete_item(interp: Interpreter, whole: Term, key: Term, site: Site) -> None:
    held = whole.value
    if isinstance(held, Entries) and isinstance(key.value, CONSTANTS):
        interp.heap.remove_entry(held, key.value)
    elif isinstance(held, (Items, Entries)):
        interp.heap.forget(held)
    else:
        interp.heap.escape([whole], f"{site.line} does not change it")


def update(interp: Interpreter, entries: Entries, source: Term, site: Site) -> None:
    """`entries.update(source)`."""
    heap, held = interp.heap, source.value
    if isinstance(held, Instance):
        source, held = Term(held.attributes, site, source.assumed), held.attributes
    if isinstance(held, Entries) and interp.steps > 0:
        _update_from_entries(interp, entries, source, site)
    elif (pairs := pairs_in(interp, source)) is not None:
        for name, term in pairs:
            _set_entry(interp, entries, name, term, site)
    elif held is not None:
        heap.lose_count(entries)
        for key, term in list(entries.by_key.items()):
            heap.write(entries, key, _unnamed(unknowns.part_or_default(source, key, term, site), site))
        entries.rest, entries.made_from = source, source
        interp.trace.mappings[entries] = None


def _update_from_entries(interp: Interpreter, entries: Entries, source: Term, site: Site) -> None:
    heap, held = interp.heap, source.value
    interp.steps -= len(held.by_key)
    if held.rest:
        update(interp, entries, held.rest, site)
    elif not held.exact:
        heap.lose_count(entries)
        if held.possible:
            heap.escape([Term(entries)], f"{site.line} does not replace it")
        entries.possible = (entries.possible + held.possible)[:_MAX_SAMPLES]
        interp.trace.mappings[entries] = None
    for key, term in list(held.by_key.items()):
        heap.set_entry(entries, key, source.part(term))
    entries.fallback = entries.fallback or held.fallback
    if (clause := doubt_in([source])) and clause not in interp.trace.premises:  # it may have further keys
        entries.doubt = entries.doubt or clause


def _unnamed(term: Term, site: Site) -> Term:
    """An unknown value that was made at `site` without being mentioned there is named where it is first read."""
    if not (isinstance(term.value, Opaque) and term.value.site is site):
        return term
    term.value.site = None
    return term._replace(where=None)


def pairs_in(interp: Interpreter, source: Term) -> list[list[Term]] | None:
    rows = interp.members(source) if isinstance(source.value, Items) else None
    pairs = [elements(row) or [] for row in rows or ()]
    return pairs if rows is not None and all(len(pair) == 2 for pair in pairs) else None


def merged(interp: Interpreter, sources: list[Term], site: Site) -> Term:
    """A new dict with the entries of all the sources, or a new set if the first is one."""
    first = sources[0].value if sources else None
    entries = Entries(is_ordered=not isinstance(first, Entries) or first.is_ordered)
    for source in sources:
        update(interp, entries, source, site)
    return Term(entries, site)


def shallow_copy(interp: Interpreter, term: Term, site: Site) -> Term:
    """A new list, tuple, array, dict or set with the same members. An instance gives a dict of its attributes."""
    if not isinstance(term.value, Items):
        return merged(interp, [term], site)
    copy = as_list(interp, term, site)
    if isinstance(copy.value, Items):
        copy.value.take_type_of(term.value)
    return copy


def keywords_of(arguments: Arguments) -> Term:
    rest = arguments.more_keywords
    return Term(Entries(dict(arguments.keywords), exact=rest is None, rest=rest))


def as_keywords(interp: Interpreter, mapping: Term, site: Site) -> Arguments:
    """`**mapping`."""
    held: Entries = merged(interp, [mapping], site).value
    keywords = {key: term.assuming(held.doubt) for key, term in held.by_key.items() if isinstance(key, str)}
    if held.rest or (not held.exact and not keywords):
        return Arguments([], keywords, more_keywords=held.rest or unknown(site))
    is_complete = held.exact and not held.count_doubt and not (held.doubt or mapping.assumed)
    return Arguments([], keywords, more_keywords=None if is_complete else unseen_keywords())


def as_list(interp: Interpreter, term: Term, site: Site) -> Term:
    """`list(term)`."""
    if isinstance(term.value, str) and len(term.value) < MAX_ITEMS:
        term = Term(Items([Term(letter, term.where, computed=True) for letter in term.value]), site, term.assumed)
    listed = operators.joined(interp.heap, [term], site)
    interp.steps -= len(listed.value.certain)
    if not listed.value.exact and isinstance(term.value, Entries):
        interp.heap.escape([term], f"nothing changes what {site.line} takes from it")
    return listed if interp.steps > 0 else unknown(site)
