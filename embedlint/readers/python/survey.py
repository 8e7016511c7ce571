"""One pass over every statement, for what code that is never looked into could do to a name."""

import ast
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
        # The scopes that change what a name holds, and those that hand it on. An attribute is keyed as `.name`.
        self.changed: defaultdict[str, set[ast.AST]] = defaultdict(set)
        self.lent: defaultdict[str, set[ast.AST]] = defaultdict(set)
        self.option_calls: list[ast.Call] = []
        self._block(module, module, (), False)
        for touches in (self.changed, self.lent):
            for name, scopes in touches.items():
                scopes -= {scope for scope in scopes if (scope, name) in self.assignments}  # a local of the same name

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
            self.changed[_holder(target)].add(scope)
        elif isinstance(target, ast.Attribute):
            if last_name(target.value) == "self":
                self.own_attributes.update((name, target.attr) for name in classes)
            else:
                self.foreign_attributes.add(target.attr)

    def _value(self, value: ast.expr | None, scope: ast.AST) -> None:
        if isinstance(value, ast.Name):
            self.lent[value.id].add(scope)
        if not isinstance(value, ast.Call) or (name := last_name(value.func)) in HARMLESS:
            return
        if name in MUTATORS and isinstance(value.func, ast.Attribute):
            self.changed[_holder(value.func.value)].add(scope)
        elif name in ("add_argument", "set_defaults") or name.startswith("DEFINE_"):
            self.option_calls.append(value)
        for argument in value.args + [keyword.value for keyword in value.keywords if keyword.arg]:
            if isinstance(argument, ast.Name):
                self.lent[argument.id].add(scope)


def _holder(node: ast.expr) -> str:
    while isinstance(node, ast.Subscript):
        node = node.value
    return f".{node.attr}" if isinstance(node, ast.Attribute) else last_name(node)
