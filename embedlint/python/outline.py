"""A file's top-level names, and which other names each one mentions."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import dropwhile
from typing import Any

from embedlint.project.store import Store
from embedlint.python.catalogs.packages import MODELLED
from embedlint.python.mentions import TABLE_WORDS
from embedlint.python.modules import Module, readable_module, skeleton_of
from embedlint.python.scanning import import_lines, mentions_word, scan
from embedlint.python.syntax import Definition, last_name, root_name, statements_in, targets

_BY_VALUE = re.compile(r"getattr\(\s*(?:\w+\.)*(\w+)|(\w+)\.__dict__")
_DOTTED = re.compile(r"\b\w++(?:\.\w++)+")
ANY_KEYWORD = "**"
_ANY_NUMBER = 99


def outline(store: Store, path: str) -> dict[str, Any]:
    """A search. Only names that another file could define are listed, so most edits leave it as it was."""
    module = skeleton_of(store, path)
    found: dict[str, Any] = {"uses": {}, "decorators": {}, "imported": [], "results": []}
    found["is_broken"] = bool(module and module.failures) and store.search(scan, path).may_build_tables
    if module is None:
        return found
    imported, aliases = _imports(module)
    parts = list(_parts(module.tree))
    visible = {name for name, _ in parts} | imported | TABLE_WORDS | module.table_words
    uses: dict[str, set[str]] = {alias: {name} for alias, name in aliases.items()}
    for name, node in parts:
        uses.setdefault(name, set()).update(_mentions(module, node, visible, imported))
        if decorators := [root_name(each) for each in getattr(node, "decorator_list", ())]:
            found["decorators"][name] = [each for each in decorators if each in visible]
    found["uses"] = {name: _listed(module, name, words) for name, words in uses.items()}
    found["imported"] = sorted(imported)
    found["results"] = sorted({name for name, node in parts if _is_result(node)})
    return found


def _listed(module: Module, name: str, words: set[str]) -> list[str]:
    """The words that a name mentions. Other files do not know this one's own table words, so a common one is added."""
    stand_in = set() if words.isdisjoint(module.table_words) else {min(TABLE_WORDS)}
    return sorted((words | stand_in) - {name})


def _imports(module: Module) -> tuple[set[str], dict[str, str]]:
    """The names that it imports from what may be the project, and the other names that it gives to any imports."""
    imported, aliases = set(), {}
    for source, listed in import_lines(module.code.text):
        for name, alias in re.findall(r"([\w.]+|\*)(?:\s+as\s+(\w+))?", re.sub("#.*", "", listed)):
            if (source or name).partition(".")[0] not in MODELLED:
                imported.add(alias or name.partition(".")[0])
            if alias:
                aliases[alias] = name.rpartition(".")[2]
    return imported, aliases


def _parts(tree: ast.Module) -> Iterator[tuple[str, ast.AST]]:
    """Each definition and assignment with the name that it binds, and each other simple statement with ""."""
    for statement in statements_in(tree):
        if isinstance(statement, Definition):
            yield statement.name, statement
        elif isinstance(statement, ast.stmt) and not isinstance(statement, (ast.Import, ast.ImportFrom)):
            is_compound = hasattr(statement, "body") or isinstance(statement, ast.Match)
            heads = (
                [each for each in ast.iter_child_nodes(statement) if isinstance(each, (ast.expr, ast.withitem))]
                if is_compound
                else [statement]
            )
            for head in (getattr(each, "context_expr", each) for each in heads):
                if not isinstance(getattr(head, "value", None), ast.Constant):
                    yield from ((name, head) for name in [root_name(each) for each in targets(head)] or [""])


def _is_result(node: ast.AST) -> bool:
    """Whether the statement stores what a call or an operator gave, and not a class or function or a dict of those."""
    value = getattr(node, "value", None)
    if isinstance(value, ast.Call):
        callee = last_name(value.func)
        return callee not in ("partial", "dict", "OrderedDict") and "regist" not in callee.lower()
    may_name_code = isinstance(value, (ast.Name, ast.Attribute, ast.Dict, ast.Lambda, ast.Subscript, ast.IfExp))
    return not (may_name_code or isinstance(node, Definition))


def _mentions(module: Module, node: ast.AST, visible: set[str], imported: set[str]) -> set[str]:
    words = module.words_in(node)
    if "*" in imported:
        return {word for word in words if word in visible or word[0].isupper() or "_" in word}
    mentioned = set(words & visible)
    text = module.lines_of(node)
    if heads := mentioned & imported:
        for chain in set(_DOTTED.findall(text)):
            mentioned.update(dropwhile(lambda word: word not in heads, chain.split(".")))
    if "getattr" in words or "__dict__" in words:
        mentioned.update(f"getattr {first or second}" for first, second in _BY_VALUE.findall(text))
    if not words.isdisjoint(("globals", "eval")):
        mentioned |= imported
    return mentioned


def passed_to(store: Store, path: str, name: str) -> tuple[int, list[str]]:
    """A search: the most arguments that the file's calls of a name give by position, and the keywords that they use."""
    module = readable_module(store, path) if store.search(mentions_word, path, name) else None
    if module is None:
        return 0, []
    lines = [module.code.line_of(found.start()) for found in re.finditer(rf"{re.escape(name)}\(", module.code.text)]
    calls = [call for call in _calls_on(module.tree, lines) if last_name(call.func) == name]
    counts = (
        _ANY_NUMBER if any(isinstance(each, ast.Starred) for each in call.args) else len(call.args) for call in calls
    )
    return max(counts, default=0), sorted({each.arg or ANY_KEYWORD for call in calls for each in call.keywords})


def _calls_on(tree: ast.AST, lines: list[int]) -> Iterator[ast.Call]:
    pending = [tree]
    while pending:
        for node in ast.iter_child_nodes(pending.pop()):
            first = bisect_left(lines, getattr(node, "lineno", 0))
            if first < len(lines) and lines[first] <= (getattr(node, "end_lineno", None) or lines[-1]):
                pending.append(node)
                if isinstance(node, ast.Call):
                    yield node
