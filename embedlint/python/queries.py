"""Questions about a term: its number, members, length, truth or text, and where an unknown one comes from."""

from __future__ import annotations

from collections.abc import Iterator

from embedlint.core.sizes import Extreme, Quantity, Size, Symbol
from embedlint.python.values import CONSTANTS, Built, Class, Entries, Function, Instance, Items, Namespace, Opaque, Term


def quantity(term: Term) -> Quantity | None:
    """The term as a number: an int, or an expression over symbols. None if it is no number."""
    held = term.value
    if type(held) is int or isinstance(held, Size):
        return held
    if isinstance(held, Opaque) and held.site and not held.from_layer:
        return Size.of(Symbol(held, held.site.text))
    return None


def elements(term: Term) -> list[Term] | None:
    """What a loop over it would yield, if all of that is known."""
    held = term.value
    if isinstance(held, Items) and held.exact:
        return [term.part(item) for item in held.certain]
    if isinstance(held, Entries) and held.exact:
        in_order = None if held.is_ordered or len(held.by_key) < 2 else "a set yields its members in the order written"
        return [term.part(Term(key, term.where, in_order, computed=True)) for key in held.by_key]
    return None


def length(term: Term) -> int | None:
    held = term.value
    if isinstance(held, (Items, Entries)):
        return len(held.certain if isinstance(held, Items) else held.by_key) if held.exact else None
    return len(held) if isinstance(held, str) else None


def truth(term: Term) -> bool | None:
    """`bool(term)`, or None if that is not known."""
    held = term.value
    if isinstance(held, CONSTANTS):
        return bool(held)
    if isinstance(held, (Items, Entries)):
        return None if held.doubt or held.count_doubt or not held.exact else bool(length(term))
    return True if isinstance(held, (Function, Class, Namespace, Built)) else None


def text_of(term: Term | None) -> str | None:
    return term.value if term and isinstance(term.value, str) and term.value else None


def built_in(term: Term, possible: bool = False) -> Iterator[Built]:
    """The constructor call that it is, or those that it lists."""
    held = term.value
    for each in held.certain + (held.possible if possible else []) if isinstance(held, Items) else [term]:
        built = each.value.base if isinstance(each.value, Instance) else each.value
        if isinstance(built, Built):
            yield built


def last_name_of(held: object) -> str:
    """The name of the function, method, attribute or key that gave a value."""
    if not isinstance(held, Opaque) or not isinstance(held.name, str):
        return ""
    return held.name.rpartition(".")[2] if held.kind == "call" else held.name


def subject_of(held: object) -> object:
    """The value whose attribute, item, method or call gave this one."""
    return held.subject.value if isinstance(held, Opaque) and held.subject else None


def first_argument(call: Opaque, *keywords: str) -> object:
    given = call.arguments.get(0, *keywords)
    return given.value if given else None


def symbols_in(size: object) -> Iterator[tuple[Size, Opaque]]:
    """Each symbol, as a size and as the value that it stands for."""
    for atom in size.terms if isinstance(size, Size) else ():
        if isinstance(atom, Extreme):
            yield from (each for operand in atom.operands for each in symbols_in(operand))
        elif isinstance(atom, Symbol) and isinstance(atom.key, Opaque):
            yield Size.of(atom), atom.key


def sole_symbol(size: object) -> Opaque | None:
    """The unknown value, if the size is that plus a constant."""
    if isinstance(size, Size) and list(size.terms.values()) == [1]:
        (atom,) = size.terms
        return atom.key if isinstance(atom, Symbol) and isinstance(atom.key, Opaque) else None
    return None


def slice_bounds(held: object) -> list[Term] | None:
    """The start, stop and step, if the value is a slice written as `a:b:c`."""
    if isinstance(held, Opaque) and held.kind == "operator" and held.name == "Slice":
        return held.arguments.positional
    return None


def is_full_slice(held: object) -> bool:
    """Whether the value is a bare `:`."""
    bounds = slice_bounds(held)
    return bounds is not None and all(bound.value is None for bound in bounds)
