"""The tables that a process has built, how they are looked up, and which modules hold them."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from types import FrameType
from typing import Any

_PROBE_FOLDER = os.path.dirname(os.path.abspath(__file__))


def call_stack() -> tuple[tuple[str, int], ...]:
    """The file and line of each of the program's frames, innermost first."""
    places = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        path = frame.f_code.co_filename
        if not path.startswith((_PROBE_FOLDER, "<")):
            places.append((os.path.abspath(path), frame.f_lineno))
        frame = frame.f_back
    return tuple(places)


class LookupSite:
    """What has been seen of one way in which a table is looked up: one line of code, or one TorchRec feature."""

    def __init__(self, feature: str | None = None, pooling: str | None = None, padding: int | None = None) -> None:
        self.feature = feature
        self.pooling = pooling  # sum, mean, max or none; None until it is known
        self.padding = padding  # the id that fills a bag up, and is not counted
        self.axis: int | None = -1  # the axis of the ids along which a bag lies; None if its size cannot be counted
        self.weighted = False
        self.calls = 0
        # Running maxima of: minus the smallest id, the largest id, the bag size, and whether a bag held an id twice.
        self.maxima: list[int] | None = None
        self.unread: dict[Hashable, Any] = {}  # objects whose `read()` gives more of those, and may wait for a device

    @property
    def counts_bags(self) -> bool:
        return self.pooling not in (None, "none") and self.axis is not None

    def add(self, maxima: Iterable[int]) -> None:
        new = list(map(int, maxima))
        self.maxima = list(map(max, new, self.maxima or new)) or self.maxima

    def add_bag(self, size: int) -> None:
        """Notes the size of a bag whose ids have been added."""
        if self.maxima and size > self.maxima[2]:
            self.maxima[2] = size

    def as_json(self) -> dict[str, Any] | None:
        for source in list(self.unread.values()):
            self.add(source.read())
        if self.maxima is None:
            return None
        negated_min, max_id, max_k, repeats = self.maxima
        seen = {"feature": self.feature, "min_id": -negated_min, "max_id": max_id, "pooling": self.pooling}
        if self.pooling in (None, "none"):
            return seen
        return {**seen, "max_k": max_k, "repeats": bool(repeats), "weighted": self.weighted}


class LiveTable:
    """One table. It outlives the framework's object, which it never keeps alive."""

    def __init__(self, stack: tuple[tuple[str, int], ...]) -> None:
        self.stack = stack  # where it was constructed; empty for a copy
        self.layer: Callable[[], Any] = lambda: None  # a weak reference
        self.facts: dict[str, Any] = {}  # rows, d, dtype and so on
        self.owners: list[dict[str, str]] | None = None  # the modules around it, outermost first; None until surveyed
        self.sites: dict[Hashable, LookupSite] = {}
        self.hidden = False

    def as_json(self) -> dict[str, Any] | None:
        lookups = list(filter(None, [site.as_json() for site in list(self.sites.values())]))
        return None if self.hidden else {**self.facts, "stack": self.stack, "owners": self.owners, "lookups": lookups}


class Inventory:
    """All tables of a process, and the modules that may hold them."""

    def __init__(self) -> None:
        self.tables: list[LiveTable] = []
        self.modules: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        # Each framework adds a function that gives the named modules and LiveTables inside one of its modules, and
        # None for any other object. The one that was added last is asked first.
        self.explorers: list[Callable[[Any], list[tuple[str, Any]] | None]] = []
        self._by_origin: dict[Hashable, list[LiveTable]] = {}

    def add_module(self, module: Any) -> None:
        self.modules[id(module)] = module

    def add_table(self, layer: Any, facts: dict[str, Any], stack: tuple[tuple[str, int], ...]) -> LiveTable:
        """A table that is built again and again takes its freed predecessor's entry, so memory does not grow."""
        alike = self._by_origin.setdefault((stack, facts["rows"], facts["d"]), [])
        table = next((table for table in alike if table.layer() is None), None)
        if table is None:
            table = LiveTable(stack)
            alike.append(table)
            self.tables.append(table)
        table.layer = weakref.ref(layer)
        table.facts.update(facts)
        return table

    def survey(self) -> None:
        """Finds each table's attribute path. Of several, the one that starts furthest out is kept."""
        modules = dict(self.modules)
        contents = {key: self._explore(module) for key, module in modules.items()}
        held = {id(child) for children in contents.values() for _, child in children}
        found: dict[LiveTable, list[dict[str, str]]] = {}
        for root in (module for key, module in modules.items() if key not in held):
            for table, owners in self._walk(root, [], contents, set()):
                if table not in found or len(owners) > len(found[table]):
                    found[table] = owners
        for table, owners in found.items():
            if len(owners) >= len(table.owners or ()):  # as a program ends, its outer modules are freed first
                table.owners = owners

    def _explore(self, module: Any) -> list[tuple[str, Any]]:
        answers = (explore(module) for explore in reversed(self.explorers))
        return next((answer for answer in answers if answer is not None), [])

    def _walk(
        self, module: Any, owners: list[dict[str, str]], contents: dict[int, list[tuple[str, Any]]], seen: set[int]
    ) -> Iterator[tuple[LiveTable, list[dict[str, str]]]]:
        seen.add(id(module))
        children = contents[id(module)] if id(module) in contents else self._explore(module)
        for attribute, child in children:
            inner = [*owners, _describe_owner(module, attribute)] if attribute else owners
            if isinstance(child, LiveTable):
                yield child, inner
            elif id(child) not in seen:
                yield from self._walk(child, inner, contents, seen)


def _describe_owner(module: Any, attribute: str) -> dict[str, str]:
    kind = type(module)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    if not file:  # the class's module was run by path, and never registered
        file = getattr(getattr(kind.__init__, "__code__", None), "co_filename", "")
    return {"name": kind.__name__, "module": kind.__module__, "file": os.path.abspath(file), "attribute": attribute}
