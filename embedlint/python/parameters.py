"""The values of a function's parameters: those that a call passes, defaults, and those with no known caller."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from embedlint.python import configs, containers, relevance, unknowns
from embedlint.python.mentions import is_config_name
from embedlint.python.syntax import last_name
from embedlint.python.values import (
    NONE,
    Arguments,
    Class,
    Function,
    Items,
    Opaque,
    Site,
    Term,
    unknown,
    unseen_keywords,
)

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter


def written_defaults(signature: ast.arguments) -> dict[str, ast.expr]:
    if not (signature.defaults or signature.kw_defaults):
        return {}
    positional = zip(reversed(signature.posonlyargs + signature.args), reversed(signature.defaults), strict=False)
    by_keyword = zip(signature.kwonlyargs, signature.kw_defaults, strict=True)
    return {each.arg: default for each, default in (*positional, *by_keyword) if default}


def parameter_names(function: Function) -> list[str]:
    signature = function.node.args
    return [each.arg for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)]


def no_caller(overridden: frozenset[str] = frozenset()) -> Arguments:
    """The arguments of a function or class for which no call was followed."""
    return Arguments([], {}, more_keywords=unseen_keywords(overridden))


def has_no_caller(arguments: Arguments) -> bool:
    rest = arguments.more_keywords.value if arguments.more_keywords else None
    return isinstance(rest, Opaque) and rest.kind == "caller" and rest.name is not None


def parameter(interp: Interpreter, name: str, site: Site) -> Term:
    """A value that comes from a caller that is not known."""
    if is_config_name(name):
        return configs.passed_config(interp, name, site)
    return Term(Opaque("parameter", site, name=name), site)


def bind_parameters(interp: Interpreter, function: Function, arguments: Arguments) -> None:
    signature, names = function.node.args, interp.frame.names.by_key
    positional = signature.posonlyargs + signature.args
    names.update(zip((each.arg for each in positional), arguments.positional, strict=False))
    extra = dict(arguments.keywords)
    for each in (*positional[len(names) :], *signature.kwonlyargs):
        names[each.arg] = extra.pop(each.arg) if each.arg in extra else _left_out(interp, function, each, arguments)
    if signature.vararg:
        exact = not arguments.more_positional and not has_no_caller(arguments)
        names[signature.vararg.arg] = Term(Items(arguments.positional[len(positional) :], exact, immutable=True))
    if signature.kwarg:
        names[signature.kwarg.arg] = containers.keywords_of(arguments._replace(keywords=extra))


def _left_out(interp: Interpreter, function: Function, node: ast.arg, arguments: Arguments) -> Term:
    default = function.defaults.get(node.arg)
    if default is None and (literal := written_defaults(function.node.args).get(node.arg)):
        default = interp.evaluate(literal)
    return value_left_out(interp, interp.site(node), node.arg, node.annotation, default, arguments)


def value_left_out(
    interp: Interpreter, site: Site, name: str, annotation: ast.expr | None, default: Term | None, arguments: Arguments
) -> Term:
    """The value of a parameter or field that the call does not name."""
    rest = arguments.more_keywords
    if rest and has_no_caller(arguments):
        if name in rest.value.name:  # a call that was not followed passes it
            return parameter(interp, name, site)
        if not _is_usable_default(name, default):
            return _of_type(interp, annotation, name, site) or parameter(interp, name, site)
    elif arguments.more_positional:
        return unknown(site)
    if rest and default:
        return unknowns.part_or_default(rest, name, default, site)
    if rest and isinstance(rest.value, Opaque):
        return unknowns.part(rest, "item", name, site)
    return default or unknown(site)


def _is_usable_default(name: str, default: Term | None) -> bool:
    """`config=None` is not, since callers pass a config all the same."""
    if default is None or not default.known:
        return False
    return default.value is not None or not is_config_name(name)


def _of_type(interp: Interpreter, annotation: ast.expr | None, name: str, site: Site) -> Term | None:
    """A config of the class that a parameter is annotated with, with its defaults."""
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str) and annotation.value.isidentifier():
        annotation = ast.copy_location(ast.Name(annotation.value), annotation)
    if _is_optional(annotation):
        if is_config_name(name):
            return None
        return interp.heap.either([NONE, Term(Opaque("parameter", site, name=name), site)])
    kind = interp.evaluate(annotation) if isinstance(annotation, (ast.Name, ast.Attribute)) else NONE
    if not isinstance(kind.value, Class) or kind.value.node in interp.stack:
        return None
    if relevance.leads_to_table(interp, kind.value):
        return None
    return interp.call(kind, no_caller(), site).assuming(f"`{name}` has the defaults of `{kind.value.name}`")


def _is_optional(annotation: ast.expr | None) -> bool:
    """Whether it is `Optional[X]`, or a union such as `X | None`."""
    if isinstance(annotation, ast.Subscript):
        return last_name(annotation.value) == "Optional"
    return isinstance(annotation, ast.BinOp)
