"""Which files, classes and functions can lead to a table. Only those are followed.

It goes by names, and may take in too much: a file that is wrongly included costs time, and builds no table.
"""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from embedlint.core.source import Unreadable
from embedlint.project.store import Store
from embedlint.python.mentions import TABLE_WORDS, is_config_name, plain_name
from embedlint.python.scanning import code_files, is_test, module_name, scan

# Fewer than these do not pay for a process.
_SCANS_FOR_EACH_PROCESS = 200
_OUTLINES_FOR_EACH_PROCESS = 25
# In a project of more files than this, nearly all of them lead to a table through a few much-used names, such as the
# base class of all models. So the names that more than `_MOST_IMPORTERS` files import are taken for a library's.
_LARGE_PROJECT, _MOST_IMPORTERS = 1000, 100
_TARGET = re.compile(r"""(?:_target_|class_path)["']?[ \t]*:[ \t"']*[\w.]*\.(\w+)""")


class Reach:
    """The names and files of one project that lead to a table. Get it through `store.memo(Reach, root)`."""

    def __init__(self, store: Store, root: str) -> None:
        found = store.search(find_reach, root)
        self._store = store
        self.root = root
        self.own_names = frozenset(found["names"])  # the project's classes, functions and variables
        self.names = self.own_names | TABLE_WORDS
        self.library_names = frozenset(found["library_names"])  # the project's own, but too much used to be followed
        self.entries = frozenset(found["entries"])  # the files whose own code mentions one of those names
        self.users: dict[str, list[str]] = found["users"]  # for each file, those that import what leads to its tables
        self.instantiating: list[str] = found["instantiating"]  # the entries that lead to Hydra's `instantiate`

    @cached_property
    def plain_names(self) -> frozenset[str]:
        """The names in the form in which they are compared with the names of config files."""
        return frozenset(map(plain_name, self.names))

    @property
    def is_large(self) -> bool:
        """Whether the project is too large to be followed as closely as others."""
        return bool(self.library_names)

    @cached_property
    def callers(self) -> frozenset[str]:
        """The files that import what leads to another file's tables."""
        return frozenset(user for users in self.users.values() for user in users)

    @cached_property
    def depths(self) -> dict[str, int]:
        """For each file, the most entries that lie above it on one chain of users. It is 0 for most scripts."""
        depths: dict[str, int] = {}
        for path, users in self.users.items():  # each comes after its users
            depths[path] = max((depths[user] + (user in self.entries) for user in users), default=0)
        return depths

    @property
    def configs(self) -> dict[str, list[str]]:
        """The configs in which a `_target_` or `class_path` leads to a table, with the last names of those targets."""
        return self._store.search(_configs_with_targets, self.root)

    def entries_above(self, path: str) -> Iterator[str]:
        """The entries that may build what a file defines, the nearest first."""
        found = list(self.users.get(path, ()))
        seen = set(found)
        for each in found:
            found += [user for user in self.users[each] if user not in seen]
            seen.update(self.users[each])
            if each in self.entries:
                yield each

    def file_ending_in(self, dotted: str) -> str | None:
        """For a program that adds to `sys.path`: the one file with tables that has this module name."""
        ending = os.sep + dotted.replace(".", os.sep) + ".py"
        found = [path for path in self.users if path.endswith(ending) and not is_test(path, self.root)]
        return found[0] if len(found) == 1 else None


def _targets_in(store: Store, path: str) -> list[str] | None:
    """The last names of a config's targets. None unless it has any, or may join files that do."""
    try:
        text = store.source(path).text
    except (OSError, Unreadable):
        return None
    names = sorted(set(_TARGET.findall(text))) if "_target_" in text or "class_path" in text else []
    return names if names or ("defaults" in text and not path.endswith(".json")) else None


def _configs_with_targets(store: Store, root: str) -> dict[str, list[str]]:
    names = set(store.search(find_reach, root)["names"])
    files = (
        path
        for path in store.project_files(root)
        if path.endswith((".yaml", ".yml", ".json")) and not is_test(path, root)
    )
    found = {
        path: sorted(names.intersection(each))
        for path in files
        if (each := store.search(_targets_in, path)) is not None
    }
    if not any(found.values()):
        return {}
    from embedlint.config import hydra

    heads = (path for path in found if hydra.is_head(store, path))
    joined = {
        path: sorted({name for each in store.search(_joined_files, path) for name in found.get(each, ())})
        for path in heads
    }
    return {path: targets for path, targets in joined.items() if targets}


def _joined_files(store: Store, path: str) -> list[str]:
    from embedlint.config import hydra

    try:
        return [source.path for source in hydra.sources_of(store, store.source(path))]
    except (OSError, Unreadable):
        return [path]


def find_reach(store: Store, root: str) -> dict[str, Any]:
    """A search: the names and files that lead to a table, as the plain data that `Reach` is made from."""
    return _ReachFinder(store, root).result()


class _ReachFinder:
    """Spreads the names that lead to a table from the files that build one to the files that import those."""

    def __init__(self, store: Store, root: str) -> None:
        self.store, self.root = store, root
        files = store.search(code_files, root)
        store.search_ahead((store.key_of(scan, path) for path in files), _SCANS_FOR_EACH_PROCESS)
        self.scans = {path: store.search(scan, path) for path in files}
        self.received: defaultdict[str, set[str]] = defaultdict(set)  # what each file can import
        self.own: dict[str, set[str]] = {}  # what each defines, and "" if its other statements mention such a name
        self.library_names = self._much_used_names() if len(files) > _LARGE_PROJECT else set()
        self.passed_on: dict[str, set[str]] = {}
        self.users: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.pending = {path: None for path, found in self.scans.items() if found.may_build_tables}
        self.importers: defaultdict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for path, found in self.scans.items() if self.pending else ():
            for module, *names in (line.split(" ") for line in found.imports):
                self.importers[module].append((path, names))
                for name in names:  # it may be a module, any of whose names can then be used
                    self.importers[name].append((path, ["*"]))

    def _much_used_names(self) -> set[str]:
        imports = (found.imports for path, found in self.scans.items() if not is_test(path, self.root))
        counts = Counter(name for own in imports for name in {word for line in own for word in line.split(" ")[1:]})
        return {name for name, count in counts.items() if count > _MOST_IMPORTERS and not is_config_name(name)} - {"*"}

    def result(self) -> dict[str, Any]:
        while self.pending:
            from embedlint.python.outline import outline

            keys = (self.store.key_of(outline, path) for path in self.pending)
            self.store.search_ahead(keys, _OUTLINES_FOR_EACH_PROCESS)
            for path in list(self.pending):
                del self.pending[path]
                self._visit(path)
        # Using a model that is built already, as a training loop does, leads to no further table.
        names = {name for path, own in self.own.items() for name in own.difference(self._outline(path)["results"])}
        return {
            "names": sorted(names - {""}),
            "entries": sorted(path for path, own in self.own.items() if own or self._outline(path)["is_broken"]),
            "library_names": sorted(self.library_names),
            "users": self._users_without_cycles(),
            "instantiating": self._instantiating(),
        }

    def _outline(self, path: str) -> dict[str, Any]:
        from embedlint.python.outline import outline

        return self.store.search(outline, path)

    def _visit(self, path: str) -> None:
        found = self._outline(path)
        known = self.received[path] | (TABLE_WORDS if self.scans[path].may_build_tables else set())
        own = self.own.setdefault(path, set())
        while more := {
            name for name, words in found["uses"].items() if name not in own and not (known | own).isdisjoint(words)
        }:
            own |= more
        for name in own & found["decorators"].keys():
            self._add_registries(path, found["decorators"][name])
        is_package = os.path.basename(path) == "__init__.py"
        imported = (
            self.received[path]
            if is_package or "*" in found["imported"]
            else self.received[path] & set(found["imported"])
        )
        offered = (own | imported) - self.library_names - {""}
        if offered != self.passed_on.get(path, set()):
            self.passed_on[path] = offered
            self._offer(path, offered)

    def _offer(self, path: str, names: set[str]) -> None:
        module, from_test = module_name(path), is_test(path, self.root)
        for user, imported in self.importers.get(module, ()):
            taken = names | {f"getattr {module}"} if "*" in imported else names.intersection(imported)
            if taken and user != path and is_test(user, self.root) == from_test:
                self.users[path][user] = None
                self._receive(user, taken)

    def _receive(self, path: str, names: set[str]) -> None:
        if not names <= self.received[path]:
            self.received[path] |= names
            self.pending[path] = None

    @cached_property
    def _files_by_module(self) -> defaultdict[str, list[str]]:
        files = defaultdict(list)
        for path in self.scans:
            files[module_name(path)].append(path)
        return files

    def _add_registries(self, path: str, decorators: list[str]) -> None:
        """A decorator may put a class in a dict, from which other functions then take it."""
        for name in (each for each in decorators if each not in self.library_names):
            modules = {line.partition(" ")[0] for line in self.scans[path].imports if name in line.split(" ")[1:]}
            homes = sorted(each for module in modules for each in self._files_by_module[module]) if modules else [path]
            for home in homes if len(homes) < 4 else ():
                uses = self._outline(home)["uses"]
                if name in uses:
                    self._receive(home, {name, *(word for word in uses[name] if word in uses)})
                    self.users[path][home] = None

    def _users_without_cycles(self) -> dict[str, list[str]]:
        done: dict[str, list[str]] = {}
        started = set()
        for first in sorted(self.own):
            stack = [first]
            while stack:
                path = stack[-1]
                started.add(path)
                if waiting := [user for user in self.users[path] if user not in started]:
                    stack.append(waiting[0])
                elif stack.pop() not in done:
                    done[path] = sorted(user for user in self.users[path] if user in done)
        return done

    def _instantiating(self) -> list[str]:
        found = [
            path
            for path in self.own
            if self.scans[path].may_build_tables
            and any("instantiate" in words for words in self._outline(path)["uses"].values())
        ]
        for path in found:
            found += [user for user in self.users[path] if user not in found]
        return sorted(path for path in found if self.own[path] and not is_test(path, self.root))
