"""Statements. Each rule returns False if the statement after it is not reached."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from embedlint.python import (
    attributes,
    branches,
    classes,
    container_methods,
    containers,
    decorators,
    expressions,
    functions,
    loops,
)
from embedlint.python.assignment import assign
from embedlint.python.frames import Naming
from embedlint.python.operators import compare
from embedlint.python.syntax import expects_failure, last_name, root_name, targets
from embedlint.python.trace import Operation
from embedlint.python.values import (
    NO_ARGUMENTS,
    NONE,
    Arguments,
    Entries,
    Instance,
    Items,
    Opaque,
    Site,
    Term,
    derived,
    unknown,
)

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter


def _evaluate_as(interp: Interpreter, name: str, statement: ast.stmt, value: ast.expr) -> Term:
    outer, interp.naming = interp.naming, Naming(name, interp.site(statement))
    term = interp.evaluate(value)
    interp.naming = outer
    return term


def _expression(interp: Interpreter, node: ast.Expr) -> bool:
    if type(node.value) is not ast.Constant:
        _evaluate_as(interp, "", node, node.value)
    return not _raises_or_exits(node)


def _assign(interp: Interpreter, node: ast.Assign | ast.AnnAssign) -> None:
    written = node.targets if isinstance(node, ast.Assign) else [node.target]
    if node.value:
        term = _evaluate_for(interp, written[0], node, node.value)
        if len(written) > 1:
            interp.trace.note_readers([term])
        for target in written:
            assign(interp, target, term)


def _evaluate_for(interp: Interpreter, target: ast.expr, statement: ast.stmt, value: ast.expr) -> Term:
    """What the value builds is named after the target, item by item in `a, b = A(), B()`."""
    names, values = (
        (target.elts, value.elts) if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple) else ([], [])
    )
    if not names or len(names) != len(values) or any(isinstance(each, ast.Starred) for each in names + values):
        return _evaluate_as(interp, _name_of(interp, target), statement, value)
    items = [_evaluate_for(interp, name, statement, item) for name, item in zip(names, values, strict=True)]
    return Term(Items(items, immutable=True), interp.site(value))


def _name_of(interp: Interpreter, target: ast.expr) -> str:
    if not isinstance(target, ast.Subscript):
        return last_name(target)
    key = interp.evaluate(target.slice).value if isinstance(target.slice, (ast.Name, ast.Constant)) else None
    return key if isinstance(key, str) else last_name(target.value)


def _augmented_assign(interp: Interpreter, node: ast.AugAssign) -> None:
    before = interp.evaluate(node.target)
    operand = _evaluate_as(interp, last_name(node.target), node, node.value)
    held, site = before.value, interp.site(node.value)
    if isinstance(held, Items) and held.is_array:  # each element changes
        interp.heap.forget(held)
        return
    if isinstance(held, Entries) or (isinstance(held, Items) and not held.immutable):
        method = {ast.Add: "extend", ast.BitOr: "update"}.get(type(node.op), "remove")
        container_methods.call_method(interp, before, method, Arguments.of(operand), site)
        return
    if isinstance(held, Opaque):  # it may be a list, which is changed in place
        interp.heap.escape([before], f"{site.line} does not change it")
    assign(interp, node.target, expressions.binary(interp, node.op, node, before, operand)._replace(computed=True))


def _delete(interp: Interpreter, node: ast.Delete) -> None:
    for target in targets(node):
        if isinstance(target, ast.Subscript):
            whole, key = interp.evaluate(target.value), interp.evaluate(target.slice)
            containers.delete_item(interp, whole, key, interp.site(target))
        else:
            assign(interp, target, unknown())


def _return(interp: Interpreter, node: ast.Return) -> bool:
    term = _evaluate_as(interp, interp.naming.text, node, node.value) if node.value else NONE
    if interp.frame.returns:
        interp.frame.returns.arrive(term)
    return False


def _leave_turn(interp: Interpreter, node: ast.Break | ast.Continue) -> bool:
    if interp.loop:
        end, next_turn = interp.loop
        (next_turn if isinstance(node, ast.Continue) else end).arrive()
    return False


def _assert(interp: Interpreter, node: ast.Assert) -> bool:
    test, site = interp.evaluate(node.test), interp.site(node.test)
    interp.trace.operations.append(
        Operation(derived("operator", site, None, "Assert", Arguments.of(test)).value, interp.place)
    )
    return not (isinstance(node.test, ast.Constant) and not test.value)


def _if(interp: Interpreter, node: ast.If) -> bool:
    arms = partial(interp.execute, node.body), partial(interp.execute, node.orelse)
    is_passed = bool(branches.choose(interp, interp.evaluate(node.test), *arms))
    if interp.frame.returns and interp.frame.returns.arrivals:
        against = (*interp.place.against, *interp.heap.against[-1:])
        interp.place = interp.place._replace(after_return=True, against=tuple(dict.fromkeys(against)))
    return is_passed or _checks_divisibility(node)


def _checks_divisibility(node: ast.If) -> bool:
    """Code is followed past such a check, as it is past an `assert`, so that the failure is reported at its table."""
    is_guard = isinstance(node.body[-1], ast.Raise) and not node.orelse
    return is_guard and any(isinstance(part, (ast.Mod, ast.Mult)) for part in ast.walk(node.test))


def _match(interp: Interpreter, node: ast.Match, start: int = 0, subject: Term | None = None) -> bool:
    subject = subject or interp.evaluate(node.subject)
    if start == len(node.cases):
        return True
    case = node.cases[start]
    for part in ast.walk(case.pattern):
        if name := getattr(part, "name", None) or getattr(part, "rest", None):
            interp.heap.escape([subject], "nothing changes it through a name that `match` gives it")
            attributes.bind(interp, interp.frame, name, unknown())
    test = unknown()
    if isinstance(case.pattern, ast.MatchValue) and not case.guard:
        test = compare(ast.Eq(), interp.site(case.pattern), subject, interp.evaluate(case.pattern.value))
    elif isinstance(case.pattern, ast.MatchAs) and not case.pattern.pattern and not case.guard:
        test = Term(True)
    return bool(
        branches.choose(
            interp, test, partial(interp.execute, case.body), partial(_match, interp, node, start + 1, subject)
        )
    )


def _try(interp: Interpreter, node: ast.Try) -> bool:
    heap = interp.heap
    handlers = [each for each in node.handlers if not _raises_or_exits(each.body[-1])]
    clause = f"the `try` on {interp.site(node).line} raises no exception"
    undone_before = len(heap.undone)

    def body() -> bool:
        return interp.execute(node.body) and interp.execute(node.orelse)

    def handle(handler: ast.ExceptHandler) -> bool:
        # The body may have got any part of the way.
        for names, key in dict.fromkeys(heap.undone[undone_before:]):
            if key in names.by_key:
                heap.write(names, key, names.by_key[key].assuming(clause))
        if handler.name:
            attributes.bind(interp, interp.frame, handler.name, unknown())
        return interp.execute(handler.body)

    reached = (
        branches.follow_likely(interp, clause, body, [partial(handle, each) for each in handlers])
        if handlers
        else body()
    )
    return interp.execute(node.finalbody) and bool(reached)


def _raises_or_exits(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    exits = isinstance(call, ast.Call) and last_name(call.func) == "exit" and root_name(call) in ("exit", "sys")
    return exits or isinstance(statement, ast.Raise)


def _with(interp: Interpreter, node: ast.With | ast.AsyncWith) -> bool:
    managers = []
    for item in node.items:
        site = interp.site(item.context_expr)
        manager = interp.evaluate(item.context_expr)
        managers.append((manager, site))
        entered = _call_own_method(interp, manager, "__enter__", NO_ARGUMENTS, site) or manager
        if item.optional_vars:
            assign(interp, item.optional_vars, entered)
    if any(expects_failure(item.context_expr) for item in node.items):
        with interp.within(place=interp.place._replace(on_purpose=True)):
            branches.follow_all(interp, [partial(interp.execute, node.body), lambda: True])
        return True
    is_passed = interp.execute(node.body)
    for manager, site in reversed(managers):
        _call_own_method(interp, manager, "__exit__", Arguments.of(NONE, NONE, NONE), site)
    return is_passed


def _call_own_method(interp: Interpreter, whole: Term, name: str, arguments: Arguments, site: Site) -> Term | None:
    """None unless it is an instance of one of the project's classes that has the method."""
    kind = whole.value.of if isinstance(whole.value, Instance) else None
    method = attributes.look_up(kind.order, name) if kind else None
    return method and interp.call(method, arguments.after(whole), site)


def _declare_outer(interp: Interpreter, node: ast.Global | ast.Nonlocal) -> None:
    frame = interp.frame
    frame.outer_names = frame.outer_names or {}
    for name in node.names:
        home = frame.top if isinstance(node, ast.Global) else frame.parent
        while home and home.parent and name not in home.names.by_key:
            home = home.parent
        frame.outer_names[name] = (home or frame).names


def _define(interp: Interpreter, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
    term = classes.define(interp, node) if isinstance(node, ast.ClassDef) else functions.define(interp, node)
    for decorator in reversed(node.decorator_list):
        term = decorators.decorate(interp, term, decorator)
    attributes.bind(interp, interp.frame, node.name, term)


RULES: dict[type, Callable[[Interpreter, Any], bool | None]] = defaultdict(
    lambda: lambda interp, node: None,
    {
        ast.Expr: _expression,
        ast.Assign: _assign,
        ast.AnnAssign: _assign,
        ast.AugAssign: _augmented_assign,
        ast.Delete: _delete,
        ast.Return: _return,
        ast.Raise: lambda interp, node: False,
        ast.Break: _leave_turn,
        ast.Continue: _leave_turn,
        ast.Assert: _assert,
        ast.If: _if,
        ast.Match: _match,
        ast.Try: _try,
        ast.TryStar: _try,
        ast.With: _with,
        ast.AsyncWith: _with,
        ast.Global: _declare_outer,
        ast.Nonlocal: _declare_outer,
        ast.Import: lambda interp, node: interp.importer.import_modules(node),
        ast.ImportFrom: lambda interp, node: interp.importer.import_names(node),
        **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), loops.loop),
        **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _define),
    },
)
