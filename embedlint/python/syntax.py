"""Questions about Python syntax that need no values."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Definition = FunctionNode | ast.ClassDef
Loop = ast.For | ast.AsyncFor | ast.While
MUTATORS = frozenset(
    {"append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse", "update", "setdefault"}
    | {"add", "discard", "__setitem__", "__delitem__"}
)
_EXPECTS_FAILURE = re.compile(r"(?i)raises|assert_?\w*(?:error|fail)|xfail|expected_?failure")
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c` or for `c`, and "" for anything else."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def root_name(node: ast.AST) -> str:
    """`a` for `a.b[c].d()`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call, ast.Starred)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def expects_failure(node: ast.expr) -> bool:
    """Whether it is something like `pytest.raises(...)` or `xfail`."""
    return _is_named_for_failure(last_name(node.func if isinstance(node, ast.Call) else node))


@lru_cache(maxsize=4096)
def _is_named_for_failure(name: str) -> bool:
    return _EXPECTS_FAILURE.search(name) is not None


def statements_in(node: ast.AST) -> Iterator[ast.AST]:
    """The node and the statements nested in it, without the bodies of further functions and classes."""
    pending = [node]
    while pending:
        yield (statement := pending.pop())
        if (statement is node or not isinstance(statement, Definition)) and not isinstance(statement, ast.Lambda):
            pending += reversed([inner for block in _BLOCKS for inner in getattr(statement, block, ())])


def targets(statement: ast.AST) -> list[ast.expr]:
    """The names, attributes and items that a statement sets or deletes."""
    if isinstance(statement, (ast.Assign, ast.Delete)):
        pending = list(statement.targets)
    elif isinstance(statement, (ast.With, ast.AsyncWith)):
        pending = [item.optional_vars for item in statement.items if item.optional_vars]
    elif isinstance(statement, (ast.AugAssign, ast.For, ast.AsyncFor, ast.AnnAssign)):
        pending = [statement.target] if getattr(statement, "value", True) else []
    else:
        return []
    found = []
    while pending:
        target = pending.pop()
        if isinstance(target, (ast.Tuple, ast.List)):
            pending += target.elts
        else:
            found.append(target.value if isinstance(target, ast.Starred) else target)
    return found


def imported_names(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, and the full name of what that is."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            yield alias.asname or alias.name, f"{'.' * node.level}{node.module or ''}.{alias.name}"
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top
