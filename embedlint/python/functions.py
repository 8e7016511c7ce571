"""Defining the project's functions, and following calls of them."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from embedlint.python import relevance
from embedlint.python.effects import forget_what_method_sets
from embedlint.python.frames import Frame, Naming, Place
from embedlint.python.heap import Junction
from embedlint.python.parameters import bind_parameters, has_no_caller, parameter_names, written_defaults
from embedlint.python.queries import built_in
from embedlint.python.syntax import FunctionNode
from embedlint.python.values import (
    NONE,
    Arguments,
    Class,
    Entries,
    Function,
    Instance,
    Items,
    Opaque,
    Site,
    Term,
    unknown,
)

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

MAX_DEPTH = 40
_MAX_RECURSION = 4  # enough to walk a nested config
# A call that cannot reach a table is followed only for the values that it gives, and for no more steps than this.
_DETOUR_STEPS = 2_000
_MAX_WASTED_STEPS = 600  # a function whose calls have given nothing of use for this long is not followed again


def define(interp: Interpreter, node: FunctionNode | ast.Lambda) -> Term:
    frame = interp.frame
    own_name = node.name if isinstance(node, FunctionNode) else interp.naming.text or "lambda"
    defaults = {
        name: interp.evaluate(default)
        for name, default in written_defaults(node.args).items()
        if type(default) is not ast.Constant
    }
    function = Function(node, frame.closure, f"{frame.name}.{own_name}".lstrip("."), defaults)
    if interp.place.on_purpose:
        interp.trace.entered[node] = frame.module
    elif frame.module is interp.entry and not frame.is_class:
        interp.trace.defined.append(function)
    return Term(function, interp.site(node))


def follow(interp: Interpreter, function: Function, arguments: Arguments, site: Site) -> Term | None:
    """The result of a call, or None if it is not worth the steps."""
    receiver = arguments.get(0) if function.owner and function.binding != "staticmethod" else None
    instance = _instance_in(receiver)
    holds_tables = bool(instance and instance.of and relevance.leads_to_table(interp, instance.of))
    reaches = holds_tables or relevance.leads_to_table(interp, function)
    account = (function.node, instance if holds_tables else None)
    if not _may_follow(interp, function, reaches) or interp.wasted[account] > _MAX_WASTED_STEPS:
        if instance:
            forget_what_method_sets(interp, instance, function)
        return None
    steps, built, detour_ends = interp.steps, len(interp.trace.built), interp.detour_ends
    interp.detour_ends = None if reaches else _end_of_detour(interp)
    result = _enter(interp, function, arguments, receiver, site)
    interp.detour_ends = detour_ends
    has_built = reaches and len(interp.trace.built) != built
    if not (_is_of_use(result) or has_built):
        interp.wasted[account] += steps - interp.steps
    return result


def _instance_in(receiver: Term | None) -> Instance | None:
    return receiver.value if receiver and isinstance(receiver.value, Instance) else None


def _end_of_detour(interp: Interpreter) -> int:
    """A call within a call that cannot reach a table shares the outer one's steps."""
    return interp.detour_ends or max(interp.steps - _DETOUR_STEPS, 1)


def _is_of_use(result: Term) -> bool:
    """Whether a call's result may be a size or hold one."""
    members = result.value.certain[:8] if isinstance(result.value, Items) else [result]
    return any(
        type(each.value) is int or isinstance(each.value, (Items, Entries, Instance, Class, Function))
        for each in members
    )


def _may_follow(interp: Interpreter, function: Function, reaches: bool) -> bool:
    if len(interp.stack) >= MAX_DEPTH or interp.stack.count(function.node) >= _MAX_RECURSION:
        return False
    return interp.steps > 0 if reaches else interp.has_steps and not _is_generator(function)


def _is_generator(function: Function) -> bool:
    node = function.node
    has_word = "yield" in function.closure.module.words_in(node)
    return has_word and any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in _own_nodes(node))


def _enter(interp: Interpreter, function: Function, arguments: Arguments, receiver: Term | None, site: Site) -> Term:
    node, module = function.node, function.closure.module
    for supply in function.suppliers:
        arguments = supply(interp, parameter_names(function), arguments)
    interp.trace.entered[node] = module
    instance = _instance_in(receiver)
    if instance:
        instance.ran.add(function)
    frame = Frame(module, Entries(), function.closure, function.name, node, function, receiver)
    frame.yields = Items([], is_lazy=True) if _is_generator(function) else None
    saved = interp.frame, interp.place, interp.naming, interp.loop
    interp.frame, interp.loop, interp.naming = frame, None, Naming(interp.naming.text)
    interp.place = Place(frame, instance or interp.place.building, *interp.place[2:])
    interp.stack.append(node)
    bind_parameters(interp, function, arguments)
    result = _run_body(interp, frame, node) or unknown(site)
    interp.stack.pop()
    interp.frame, interp.place, interp.naming, interp.loop = saved
    result = Term(frame.yields, site) if frame.yields else result
    return result if has_no_caller(arguments) else _returned(interp, result, frame, site)


def _own_nodes(function: ast.AST) -> list[ast.AST]:
    nodes = list(ast.iter_child_nodes(function))
    for node in nodes:
        if not isinstance(node, (FunctionNode, ast.Lambda, ast.ClassDef)):
            nodes += ast.iter_child_nodes(node)
    return nodes


def _run_body(interp: Interpreter, frame: Frame, node: FunctionNode | ast.Lambda) -> Term | None:
    if isinstance(node, ast.Lambda):
        return interp.evaluate(node.body)
    frame.returns = Junction(interp.heap)
    if interp.execute(node.body):
        frame.returns.arrive(NONE)
    return frame.returns.close()


def _returned(interp: Interpreter, result: Term, frame: Frame, site: Site) -> Term:
    """A table that a factory returns belongs to its caller. An unknown result is called by the call."""
    for built in built_in(result, possible=True):
        if built.place.owner is frame:
            built.place = built.place._replace(owner=interp.place.owner)
    if isinstance(result.value, Opaque) and result.value.site is None:
        result.value.site = site
    return result
