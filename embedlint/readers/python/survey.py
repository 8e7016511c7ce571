"""One pass over every statement, for what code that is never looked into could do to a name."""

import ast
import re
from collections import Counter, defaultdict
from typing import Any

Function = ast.FunctionDef | ast.AsyncFunctionDef
Loop = ast.For | ast.AsyncFor | ast.While
MUTATORS = {
    "append",
    "extend",
    "insert",
    "pop",
    "popitem",
    "remove",
    "clear",
    "sort",
    "reverse",
    "update",
    "setdefault",
}
MUTATORS |= {"add", "discard", "__setitem__", "__delitem__"}
HARMLESS = {"print", "len", "sum", "min", "max", "str", "repr", "isinstance", "sorted", "super"}
_DECLARES_OPTION = re.compile(r"add_argument$|set_defaults$|DEFINE_")
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_SIMPLE = {ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return}


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    given = function.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]


def inner_statements(statement: ast.AST) -> list[ast.AST]:
    return [inner for block in _BLOCKS for inner in getattr(statement, block, ())]


def targets(statement: ast.AST) -> list[ast.expr]:
    """The names, attributes and items that it sets or deletes."""
    if isinstance(statement, ast.Assign | ast.Delete):
        pending = list(statement.targets)
    elif isinstance(statement, ast.With | ast.AsyncWith):
        pending = [item.optional_vars for item in statement.items if item.optional_vars]
    elif isinstance(statement, ast.AugAssign | ast.For | ast.AsyncFor | ast.AnnAssign):
        pending = [statement.target] if getattr(statement, "value", True) else []
    else:
        return []
    found = []
    while pending:
        target = pending.pop()
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        else:
            found.append(target.value if isinstance(target, ast.Starred) else target)
    return found


class Survey:
    def __init__(self, module: ast.Module) -> None:
        self.assignments: Counter[tuple[ast.AST, str]] = Counter()  # by scope; a loop's variable counts as 0
        self.set_in_loops: set[tuple[ast.AST, str]] = set()
        self.shared: set[str] = set()  # declared global or nonlocal
        self.own_attributes: Counter[tuple[str, str]] = Counter()  # set on `self`, by class name
        self.foreign_attributes: set[str] = set()  # set on anything else
        # The scopes that change what a name holds, and those that hand it on.
        self.changed: defaultdict[str, set[ast.AST]] = defaultdict(set)
        self.lent: defaultdict[str, set[ast.AST]] = defaultdict(set)
        self.option_calls: list[ast.Call] = []
        self._block(module, module, (), False)
        for touches in (self.changed, self.lent):
            for name, scopes in touches.items():
                scopes -= {scope for scope in scopes if (scope, name.removesuffix("[]")) in self.assignments}  # locals

    def _block(self, parent: ast.AST, scope: ast.AST, classes: tuple[str, ...], looping: bool) -> None:
        statement: Any
        for statement in inner_statements(parent):
            kind = type(statement)
            for target in () if kind is ast.Expr else targets(statement):
                self._target(target, scope, classes)
                if isinstance(target, ast.Name):
                    self.assignments[scope, target.id] += not isinstance(statement, Loop)
                    if looping or isinstance(statement, Loop):
                        self.set_in_loops.add((scope, target.id))
            if kind in _SIMPLE:
                self._value(statement.value, scope)
            elif isinstance(statement, Function):
                self.assignments.update([(statement, parameter.arg) for parameter in parameters(statement)])
                self._block(statement, statement, classes, False)
            elif kind is ast.ClassDef:
                self._block(statement, statement, (statement.name, *map(last_name, statement.bases)), False)
            elif kind is ast.Global or kind is ast.Nonlocal:
                self.shared.update(statement.names)
            else:
                self._block(statement, scope, classes, looping or isinstance(statement, Loop))

    def _target(self, target: ast.expr, scope: ast.AST, classes: tuple[str, ...]) -> None:
        if isinstance(target, ast.Subscript):
            self.changed[key_of(target).removesuffix("[]")].add(scope)
        elif isinstance(target, ast.Attribute):
            if last_name(target.value) == "self":
                self.own_attributes.update((name, target.attr) for name in classes)
            else:
                self.foreign_attributes.add(target.attr)

    def _value(self, value: ast.expr | None, scope: ast.AST) -> None:
        changed, handed_on = touched_by(value)
        if changed:
            self.changed[key_of(changed).removesuffix("[]")].add(scope)
        for node in handed_on:
            self.lent[key_of(node)].add(scope)
        if isinstance(value, ast.Call) and _DECLARES_OPTION.match(last_name(value.func)):
            self.option_calls.append(value)


def touched_by(value: ast.expr | None) -> tuple[ast.expr | None, list[ast.expr]]:
    """What a statement with this value changes by a method, and what it hands on to other code."""
    changed, passed = None, [value]
    if isinstance(value, ast.Call) and (name := last_name(value.func)) not in HARMLESS:
        changed = value.func.value if name in MUTATORS and isinstance(value.func, ast.Attribute) else None
        passed = [*value.args, *(keyword.value for keyword in value.keywords if keyword.arg)]
    return changed, [choice for node in passed for choice in _choices(node)]


def _choices(node: ast.expr | None) -> list[ast.expr]:
    """The variables and items that an expression may be."""
    if isinstance(node, (ast.Name, ast.Subscript)):
        return [node]
    if isinstance(node, ast.IfExp):
        return _choices(node.body) + _choices(node.orelse)
    return [each for part in node.values for each in _choices(part)] if isinstance(node, ast.BoolOp) else []


def key_of(node: ast.expr) -> str:
    """`name` for a variable, `.name` for anything's attribute, and either with `[]` for its items."""
    whole = node
    while isinstance(whole, ast.Subscript):
        whole = whole.value
    return "." * isinstance(whole, ast.Attribute) + last_name(whole) + "[]" * (whole is not node)
