"""Applying decorators to the project's functions and classes."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from embedlint.python.catalogs import known
from embedlint.python.syntax import expects_failure, last_name
from embedlint.python.values import (
    NO_ARGUMENTS,
    Arguments,
    Class,
    Function,
    Imported,
    Opaque,
    Site,
    Term,
    unseen_keywords,
)

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

_BINDINGS = ("staticmethod", "classmethod", "property", "cached_property")


def decorate(interp: Interpreter, term: Term, decorator: ast.expr) -> Term:
    """A library's decorator is taken to leave the function or class as it is, unless the catalog says otherwise."""
    held, name = term.value, last_name(decorator)
    if isinstance(held, Function) and name in _BINDINGS:
        held.binding = name
        return term
    if isinstance(held, Function) and name in ("setter", "deleter") and isinstance(decorator, ast.Attribute):
        interp.heap.write(interp.frame.names, f"{last_name(decorator.value)}.{name}", term)
        return interp.evaluate(decorator.value)
    if expects_failure(decorator) and isinstance(held, (Function, Class)):
        interp.trace.entered[held.node] = interp.frame.module
    wrapper, site = interp.evaluate(decorator), interp.site(decorator)
    if isinstance(wrapper.value, (Imported, Opaque)):
        _apply_library_decorator(interp, wrapper, term, site)
        return term
    result = interp.call(wrapper, Arguments.of(term), site)
    return result if result.known and result.value is not None else term


def _apply_library_decorator(interp: Interpreter, wrapper: Term, decorated: Term, site: Site) -> None:
    held = wrapper.value
    dotted = _decorator_name(held)
    models = interp.catalog.decorator.matching(dotted) if dotted else []
    for model in models:
        model(interp, decorated, held.arguments if isinstance(held, Opaque) else NO_ARGUMENTS, site)
    is_harmless = models or (known.library_behind(held) or "").partition(".")[0] in known.WELL_KNOWN
    if not is_harmless and isinstance(decorated.value, Function):  # it may pass arguments of its own
        decorated.value.suppliers += (
            lambda _, names, given: given._replace(more_keywords=given.more_keywords or unseen_keywords()),
        )


def _decorator_name(decorator: Imported | Opaque) -> str | None:
    """The dotted name of a library's decorator, whether or not it is called with arguments."""
    if isinstance(decorator, Imported):
        return decorator.dotted
    return decorator.name if decorator.kind == "call" else None
