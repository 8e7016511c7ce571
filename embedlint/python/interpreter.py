"""The interpreter's state. The modules beside this one give each kind of syntax its meaning."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from embedlint.project.store import Store
from embedlint.python import calls, expressions, statements
from embedlint.python.catalogs import constructors
from embedlint.python.catalogs.catalog import Catalog
from embedlint.python.frames import Frame, Naming, Place
from embedlint.python.heap import Heap, Junction
from embedlint.python.imports import Importer
from embedlint.python.libraries import (
    arrays,
    builtin,
    config_files,
    copies,
    flags,
    gin,
    iterables,
    launchers,
    paths,
    records,
    reflection,
    strings,
    transformers,
    variables,
    vocabularies,
)
from embedlint.python.modules import Module
from embedlint.python.queries import elements
from embedlint.python.reach import Reach
from embedlint.python.trace import Trace
from embedlint.python.values import Arguments, Entries, Site, Term

_SPARE_STEPS, _SPARE_STEPS_IN_LARGE_PROJECT = 100_000, 10_000
# Where two model one name, the earlier is asked first: `vocabularies` must see `len` and `list` before the others.
_LIBRARIES = (
    *(arrays, vocabularies, builtin, iterables, strings, copies),
    *(config_files, flags, gin, launchers, paths, records, reflection, transformers, variables),
)


class Interpreter:
    """One pass through a program, from one entry module, with one answer to each question of which config it loads."""

    catalog = Catalog(library.catalog for library in _LIBRARIES)

    def __init__(self, store: Store, reach: Reach, entry: Module, answers: Mapping[Hashable, str]) -> None:
        self.store = store
        self.reach = reach
        self._table_names = (reach.names - reach.library_names) | constructors.JOINING_NAMES
        self.entry = entry
        self.answers = answers
        self.alone = ""  # the class or function that is being followed without a caller
        self.heap = Heap()
        self.trace = Trace()
        self.importer: Importer = Importer(self)
        self.frame = Frame(entry, Entries())
        self.place = Place(self.frame)
        self.naming = Naming()
        self.stack: list[ast.AST] = []  # the functions being followed
        self.loop: tuple[Junction, Junction] | None = None  # where `break` and `continue` go
        self.volatile: set[tuple[Entries, str]] = set()  # names that code which is not followed may set at any time
        self.libraries: dict[type, Any] = {}
        # With no steps left, calls are not followed, loops are followed once and lists are not looked into.
        self.steps = self._allowance = self._spent = 0
        self.detour_ends: int | None = None  # in a call that cannot reach a table, the steps at which it must end
        self.wasted: Counter[object] = Counter()  # the steps of each function's calls that gave nothing of use
        self.renew_steps()

    def renew_steps(self) -> None:
        self._spent = self.spent
        self.steps = self._allowance = (
            _SPARE_STEPS_IN_LARGE_PROJECT if self.reach.is_large else _SPARE_STEPS
        ) + 4 * len(self.entry.code.text)
        self.wasted.clear()

    @property
    def spent(self) -> int:
        """The steps that it has taken in all."""
        return self._spent + self._allowance - self.steps

    @property
    def has_steps(self) -> bool:
        return self.steps > (self.detour_ends or 0)

    def evaluate(self, node: ast.expr) -> Term:
        self.steps -= 1
        return expressions.RULES[type(node)](self, node)

    def execute(self, block: Sequence[ast.stmt]) -> bool:
        """Follows statements, and says whether the code after them is reached."""
        rules = statements.RULES
        for statement in block:  # noqa: SIM110 (`all` would start a generator for each block)
            if rules[type(statement)](self, statement) is False:
                return False
        return True

    def call(self, callee: Term, arguments: Arguments, site: Site) -> Term:
        return calls.call(self, callee, arguments, site)

    def site(self, node: Any) -> Site:
        return self.frame.module.sites[node]

    def members(self, term: Term) -> list[Term] | None:
        """What a loop over it would yield, if that is known and there are steps to spare."""
        found = elements(term) if self.steps > 0 else None
        self.steps -= len(found or ())
        return found

    def concerns_tables(self, node: ast.AST, module: Module | None = None) -> bool:
        return (module or self.frame.module).mentions(node, self._table_names)

    def state_of(self, kind: type[Any]) -> Any:
        """What a library's model remembers between calls, such as the flags that are declared."""
        if kind not in self.libraries:
            self.libraries[kind] = kind()
        return self.libraries[kind]

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        yield
        vars(self).update(before)
