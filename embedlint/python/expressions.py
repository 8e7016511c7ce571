"""Expressions. Every part is looked at, even of one that stays unknown, since it may build a table."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from embedlint.core.arithmetic import is_usable_number
from embedlint.python import attributes, branches, calls, containers, functions, loops, operators, parameters
from embedlint.python.catalogs import constructors
from embedlint.python.queries import truth
from embedlint.python.trace import Operation
from embedlint.python.values import (
    CONSTANTS,
    NONE,
    Arguments,
    Deferred,
    Entries,
    Imported,
    Items,
    Opaque,
    Term,
    derived,
    read_once,
    unknown,
)

if TYPE_CHECKING:
    from embedlint.python.frames import Frame
    from embedlint.python.interpreter import Interpreter


def look_inside(interp: Interpreter, node: ast.AST) -> Term:
    for part in ast.iter_child_nodes(node):
        if isinstance(part, ast.expr):
            interp.evaluate(part)
    return unknown(interp.site(node))


def _constant(interp: Interpreter, node: ast.Constant) -> Term:
    value, site = node.value, interp.site(node)
    return Term(value, site) if value is None or isinstance(value, str) or is_usable_number(value) else unknown(site)


def _name(interp: Interpreter, node: ast.Name) -> Term:
    name, frame = node.id, interp.frame
    while (term := frame.names.by_key.get(name)) is None:
        if frame.parent is None:
            return _unbound(interp, frame, node)
        frame = frame.parent
    if type(term.value) is Deferred:
        term = term.value.resolve()
    if interp.volatile and (frame.names, name) in interp.volatile:
        return unknown(interp.site(node))
    if term.where is None and isinstance(term.value, Opaque):  # paths met with other values; it goes by this name
        term.value.site = term.value.site or interp.site(node)
    if frame.names.doubt and isinstance(term.value, CONSTANTS):
        term = term.assuming(frame.names.doubt)
    return term.through(interp.site(node)) if type(term.value) in (int, Items) else term


def _unbound(interp: Interpreter, module: Frame, node: ast.Name) -> Term:
    name, site = node.id, interp.site(node)
    if name in vars(builtins):
        return Term(Imported(f"builtins.{name}"), site)
    for library in reversed(module.star_imports):
        if constructors.find(f"{library}.{name}"):
            return Term(Imported(f"{library}.{name}"), site)
    if module.star_imports and name in constructors.CONVENTIONAL:
        return Term(Imported(constructors.CONVENTIONAL[name]), site)
    return read_once(module.names, ("unbound", name), lambda: parameters.parameter(interp, name, site))


def _named_expression(interp: Interpreter, node: ast.NamedExpr) -> Term:
    term = interp.evaluate(node.value)._replace(computed=True)
    frame = interp.frame
    while frame.is_comprehension and frame.parent:
        frame = frame.parent
    attributes.bind(interp, frame, node.target.id, term)
    return term


def _attribute(interp: Interpreter, node: ast.Attribute) -> Term:
    site = interp.site(node)
    return attributes.get_attribute(interp, interp.evaluate(node.value), node.attr, site).through(site)


def _subscript(interp: Interpreter, node: ast.Subscript) -> Term:
    site, whole, key = interp.site(node), interp.evaluate(node.value), interp.evaluate(node.slice)
    return noted(interp, containers.subscript(interp, whole, key, site)).through(site)


def _slice(interp: Interpreter, node: ast.Slice) -> Term:
    bounds = [interp.evaluate(each) if each else NONE for each in (node.lower, node.upper, node.step)]
    interp.trace.note_readers(bounds)
    return derived("operator", interp.site(node), None, "Slice", Arguments(bounds, {}))


def noted(interp: Interpreter, term: Term) -> Term:
    """Records an operation on a layer's output, for the checks of what a table feeds."""
    if isinstance(term.value, Opaque) and term.value.from_layer and not interp.place.on_purpose:
        interp.trace.operations.append(Operation(term.value, interp.place))
    return term


def _binary(interp: Interpreter, node: ast.BinOp) -> Term:
    return binary(interp, node.op, node, interp.evaluate(node.left), interp.evaluate(node.right))


def binary(interp: Interpreter, op: ast.operator, node: ast.AST, left: Term, right: Term) -> Term:
    site = interp.site(node)
    if isinstance(op, ast.BitOr) and isinstance(left.value, Entries):
        return containers.merged(interp, [left, right], site)
    result = operators.arithmetic(interp.heap, op, site, left, right)
    if isinstance(result.value, Items):
        interp.steps -= len(result.value.certain)
        return result if interp.steps > 0 else unknown(site)
    interp.trace.note_readers((left, right))
    if isinstance(op, (ast.Mod, ast.FloorDiv)) and type(result.value) is int and left.trail:
        # It may split a width among attention heads.
        division = derived("operator", site, None, type(op).__name__, Arguments.of(left, right))
        interp.trace.operations.append(Operation(division.value, interp.place))
    return noted(interp, result)


def _unary(interp: Interpreter, node: ast.UnaryOp) -> Term:
    site, operand = interp.site(node), interp.evaluate(node.operand)
    interp.trace.note_readers([operand] if operand.trail else ())
    return (
        operators.negate(site, operand) if isinstance(node.op, ast.Not) else operators.operate(node.op, site, operand)
    )


def _compare(interp: Interpreter, node: ast.Compare) -> Term:
    site, operands = interp.site(node), [interp.evaluate(each) for each in (node.left, *node.comparators)]
    if operands[-1].value is not None:
        interp.trace.note_readers(operands)
    verdicts = [operators.compare(op, site, *operands[at : at + 2]) for at, op in enumerate(node.ops)]
    if len(verdicts) == 1:
        return verdicts[0]
    return operators.apply(lambda *each: all(each), site, *verdicts) or unknown(site)


def _boolean(interp: Interpreter, node: ast.BoolOp, start: int = 0) -> Term:
    first = interp.evaluate(node.values[start])
    if start == len(node.values) - 1:
        return first
    rest: list[Term] = []

    def second() -> Term:
        rest.append(_boolean(interp, node, start + 1))
        return rest[0]

    arms = (lambda: first, second) if isinstance(node.op, ast.Or) else (second, lambda: first)
    result = branches.value_of(branches.choose(interp, first, *arms), interp.site(node))
    return result.assuming(first.assumed) if truth(first) is not None else result


def _conditional(interp: Interpreter, node: ast.IfExp) -> Term:
    test = interp.evaluate(node.test)
    outcome = branches.choose(interp, test, lambda: interp.evaluate(node.body), lambda: interp.evaluate(node.orelse))
    return branches.value_of(outcome, interp.site(node))


def _joined_string(interp: Interpreter, node: ast.JoinedStr) -> Term:
    site, parts = interp.site(node), [interp.evaluate(part) for part in node.values]
    return operators.apply(lambda *each: "".join(map(str, each)), site, *parts) or unknown(site)


def _formatted_value(interp: Interpreter, node: ast.FormattedValue) -> Term:
    term = interp.evaluate(node.value)
    return term if node.conversion == -1 and not node.format_spec else unknown()


def _list(interp: Interpreter, node: ast.List | ast.Tuple) -> Term:
    items = Items([], immutable=isinstance(node, ast.Tuple))
    for each in node.elts:
        if isinstance(each, ast.Starred):
            interp.heap.extend(items, containers.as_list(interp, interp.evaluate(each.value), interp.site(each)))
        else:
            items.certain.append(interp.evaluate(each))
    return Term(items, interp.site(node))


def _set(interp: Interpreter, node: ast.Set) -> Term:
    members = Term(Entries(is_ordered=False), interp.site(node))  # as the keys of a dict, which also drops repeats
    for each in node.elts:
        containers.set_item(interp, members, interp.evaluate(each), NONE, interp.site(each))
    return members


def _dict(interp: Interpreter, node: ast.Dict) -> Term:
    entries = Entries()
    whole = Term(entries, interp.site(node))
    for key, value in zip(node.keys, node.values, strict=True):
        if key:
            containers.set_item(interp, whole, *loops.key_and_value(interp, key, value), interp.site(key))
        else:
            containers.update(interp, entries, interp.evaluate(value), interp.site(value))
    return whole


def _yield(interp: Interpreter, node: ast.Yield | ast.YieldFrom) -> Term:
    site, term = interp.site(node), interp.evaluate(node.value) if node.value else NONE
    if interp.frame.yields:
        added = containers.as_list(interp, term, site) if isinstance(node, ast.YieldFrom) else Term(Items([term]))
        interp.heap.extend(interp.frame.yields, added)
    return unknown(site)


RULES: dict[type, Callable[[Interpreter, Any], Term]] = defaultdict(
    lambda: look_inside,
    {
        ast.Constant: _constant,
        ast.Name: _name,
        ast.NamedExpr: _named_expression,
        ast.Attribute: _attribute,
        ast.Subscript: _subscript,
        ast.Slice: _slice,
        ast.BinOp: _binary,
        ast.UnaryOp: _unary,
        ast.Compare: _compare,
        ast.BoolOp: _boolean,
        ast.IfExp: _conditional,
        ast.JoinedStr: _joined_string,
        ast.FormattedValue: _formatted_value,
        ast.List: _list,
        ast.Tuple: _list,
        ast.Set: _set,
        ast.Dict: _dict,
        ast.Yield: _yield,
        ast.YieldFrom: _yield,
        ast.Await: lambda interp, node: interp.evaluate(node.value),
        ast.Lambda: functions.define,
        ast.Call: calls.evaluate_call,
        **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), loops.comprehension),
    },
)
