"""Counting who reads each literal size, so that a fix never changes a number that other code depends on."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from embedlint.core.model import Value
from embedlint.project.store import Store
from embedlint.python.catalogs import kinds
from embedlint.python.modules import Module
from embedlint.python.reach import Reach
from embedlint.python.scanning import files_importing, files_reading_key, module_name
from embedlint.python.syntax import FunctionNode, last_name, statements_in, targets
from embedlint.python.tracing import Run
from embedlint.python.values import Site, Term, Where
from embedlint.readers.python.declarations import Declaration


def count_readers(run: Run, declarations: list[Declaration], store: Store, reach: Reach) -> None:
    """Sets `readers` on each size that is a literal: to the number of sizes that share it, or None if more does."""
    literals = [(each, name, term) for each in declarations for name, term in each.sizes if _is_literal(term)]
    sharing = Counter(term.where for _, _, term in literals)
    others = _OtherReaders(run, declarations, store, reach)
    pinned = {term.where for each, name, term in literals if name != "padding_idx" and others.read(each, term)}
    for declaration, name, term in literals:
        size: Value[int] | None = getattr(declaration.table, name, None)
        if size and size.readers:
            counted = size.replace(readers=None if term.where in pinned else size.readers + sharing[term.where] - 1)
            setattr(declaration.table, name, counted)
            for feature in declaration.table.features:
                feature.n = counted if feature.n is size else feature.n


def _is_literal(term: Term) -> bool:
    return type(term.value) is int and term.where is not None and not term.computed and not term.assumed


class _OtherReaders:
    """Tells whether code other than a table's constructor may read a literal size."""

    def __init__(self, run: Run, declarations: list[Declaration], store: Store, reach: Reach) -> None:
        self.run, self.store, self.reach = run, store, reach
        layers = [each for each in declarations if each.built.constructor.kind == kinds.LAYER]
        groups = {(each.position.owner, each.table.d.value, each.table.tie or each) for each in layers}
        self._widths = Counter(group[:2] for group in groups)  # a fix moves the tables of one tie together
        self._sizes = {
            term.where.node for each in declarations for _, term in each.sizes if isinstance(term.where, Site)
        }
        self._literals_in: dict[ast.AST, set[object]] = {}
        self._is_read: dict[tuple[Where | None, str], bool] = {}

    def read(self, declaration: Declaration, term: Term) -> bool:
        """Whether anything but a table's size may depend on the literal."""
        if term.where in self.run.trace.other_readers or term.value in self._other_literals(declaration):
            return True
        if term.where == declaration.built["d"].where and self._may_meet_other_width(declaration, term):
            return True
        return any(self._is_read_elsewhere(term.where, name) for name in set(_names(term)))

    def _may_meet_other_width(self, declaration: Declaration, term: Term) -> bool:
        """Layers of one width are often added or multiplied, and the next layer may be told a sum of widths."""
        built = declaration.built
        if built.constructor.kind == kinds.LAYER and self._widths[declaration.position.owner, term.value] > 1:
            return True
        sized = [each for each in self.run.trace.built if each.constructor.kind == kinds.SIZED_LAYER]
        return bool(sized) and not any(each["input_width"].where == term.where for each in sized)

    def _other_literals(self, declaration: Declaration) -> set[object]:
        """The numbers that are written in the code around the table, which may be copies of its size."""
        code = declaration.code
        if code not in self._literals_in:
            nodes = (node for part in declaration.own_code() for node in ast.walk(part))
            self._literals_in[code] = {
                node.value for node in nodes if isinstance(node, ast.Constant) and node not in self._sizes
            }
        return self._literals_in[code]

    def _is_read_elsewhere(self, where: Where | None, name: str) -> bool:
        if (where, name) not in self._is_read:
            followed, root = {module.path for module in self.run.modules}, self.reach.root
            if isinstance(where, Site):
                is_constant = name in _top_level_names(where.module)
                files = (
                    self.store.search(files_importing, root, module_name(where.module.path), name)
                    if is_constant
                    else []
                )
            else:
                files = self.store.search(files_reading_key, root, name)
            self._is_read[where, name] = name in self._words_not_followed or not followed.issuperset(files)
        return self._is_read[where, name]

    @cached_property
    def _words_not_followed(self) -> set[str]:
        """What the functions that were not followed mention, apart from their own variables."""
        words: set[str] = set()
        for module in self.run.modules:
            for function in _functions_in(module.tree):
                if function not in self.run.trace.entered:
                    own = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
                    text = module.lines_of(function)
                    words |= {word for word in re.findall(r"\w+", text) if word not in own or f".{word}" in text}
        return words


def _functions_in(node: ast.AST) -> Iterator[FunctionNode]:
    for statement in statements_in(node):
        if isinstance(statement, FunctionNode):
            yield statement
        elif isinstance(statement, ast.ClassDef) and statement is not node:
            yield from _functions_in(statement)


def _top_level_names(module: Module) -> set[str]:
    statements = list(statements_in(module.tree))
    return {last_name(target) for statement in statements for target in targets(statement)}


def _names(term: Term) -> Iterator[str]:
    """The variables, attributes and keys that the literal was read through."""
    for site in term.trail:
        key = site.node.slice if isinstance(site.node, ast.Subscript) else None
        yield (
            key.value
            if isinstance(key, ast.Constant) and isinstance(key.value, str)
            else last_name(site.node.value if key else site.node)
        )
