"""One pass over every statement, for what code that is never looked into could do to a name."""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Loop = ast.For | ast.AsyncFor | ast.While
MUTATORS = frozenset(
    ["append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse", "update", "setdefault"]
) | {"add", "discard", "__setitem__", "__delitem__"}
HARMLESS = frozenset(["print", "len", "sum", "min", "max", "str", "repr", "isinstance", "sorted", "list", "tuple"])
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_SIMPLE = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)


def last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    given = function.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]


def inner_statements(statement: ast.AST) -> Iterator[ast.AST]:
    return (inner for block in _BLOCKS for inner in getattr(statement, block, ()))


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
    """Attributes are keyed as `.name`, whatever they belong to."""

    def __init__(self, module: ast.Module) -> None:
        self.assignments: Counter[tuple[ast.AST, str]] = Counter()  # by scope, not counting loop variables
        self.set_in_loops: set[tuple[ast.AST, str]] = set()
        self.shared: set[str] = set()  # declared global or nonlocal
        self.own_attributes: Counter[tuple[str, str]] = Counter()  # set on `self`, by class name
        self.foreign_attributes: set[str] = set()  # set on anything else
        self.changed: defaultdict[str, set[ast.AST]] = defaultdict(set)  # the scopes that change what it holds
        self.lent: defaultdict[str, set[ast.AST]] = defaultdict(set)  # the scopes that pass it to a call
        self.option_calls: list[ast.Call] = []
        self._scope(module, ())

    def _scope(self, scope: ast.AST, classes: tuple[str, ...]) -> None:
        touched: list[tuple[ast.expr, defaultdict[str, set[ast.AST]]]] = []
        self._block(scope, scope, classes, False, touched)
        own = {parameter.arg for parameter in parameters(scope)} if isinstance(scope, Function) else set()
        for node, record in touched:
            while isinstance(node, ast.Subscript):
                node = node.value
            if isinstance(node, ast.Attribute):
                record[f".{node.attr}"].add(scope)
            elif isinstance(node, ast.Name) and node.id not in own and (scope, node.id) not in self.assignments:
                record[node.id].add(scope)

    def _block(
        self,
        parent: ast.AST,
        scope: ast.AST,
        classes: tuple[str, ...],
        looping: bool,
        touched: list[tuple[ast.expr, defaultdict[str, set[ast.AST]]]],
    ) -> None:
        for statement in inner_statements(parent):
            for target in targets(statement):
                if isinstance(target, ast.Name):
                    if looping or isinstance(statement, Loop):
                        self.set_in_loops.add((scope, target.id))
                    self.assignments[scope, target.id] += not isinstance(statement, Loop)
                elif isinstance(target, ast.Attribute):
                    self._attribute(target, classes)
                elif isinstance(target, ast.Subscript):
                    touched.append((target.value, self.changed))
            if isinstance(statement, _SIMPLE):
                if isinstance(statement.value, ast.Call):
                    touched += self._call(statement.value)
            elif isinstance(statement, Function):
                self._scope(statement, classes)
            elif isinstance(statement, ast.ClassDef):
                self._scope(statement, (statement.name, *map(last_name, statement.bases)))
            elif isinstance(statement, ast.Global | ast.Nonlocal):
                self.shared.update(statement.names)
            else:
                self._block(statement, scope, classes, looping or isinstance(statement, Loop), touched)

    def _attribute(self, target: ast.Attribute, classes: tuple[str, ...]) -> None:
        if isinstance(target.value, ast.Name) and target.value.id == "self":
            self.own_attributes.update((name, target.attr) for name in classes)
        else:
            self.foreign_attributes.add(target.attr)

    def _call(self, call: ast.Call) -> list[tuple[ast.expr, defaultdict[str, set[ast.AST]]]]:
        name = last_name(call.func)
        if name in ("add_argument", "set_defaults") or name.startswith("DEFINE_"):
            self.option_calls.append(call)
        elif name in MUTATORS and isinstance(call.func, ast.Attribute):
            return [(call.func.value, self.changed)]
        passed = [] if name in HARMLESS else call.args + [keyword.value for keyword in call.keywords if keyword.arg]
        return [(argument, self.lent) for argument in passed if isinstance(argument, ast.Name)]
