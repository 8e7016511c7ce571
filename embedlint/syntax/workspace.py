"""Where readers get files and trees, so that an editor's buffers or a git revision can stand in for the disk."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Mapping
from importlib import import_module
from typing import Any, TypeVar

from embedlint import files
from embedlint.source import Source, Unreadable
from embedlint.syntax import comments
from embedlint.syntax.tree import Node

YAML_SUFFIXES = (".yaml", ".yml", ".json")
PROTOTEXT_SUFFIXES = (".config", ".pbtxt", ".prototxt", ".textproto", ".txtpb")
T = TypeVar("T")


class Disk:
    """The files as saved, but for `buffers`, which maps paths to bytes that stand in for them."""

    def __init__(self, buffers: Mapping[str, bytes] | None = None) -> None:
        self.buffers = {os.path.abspath(path): data for path, data in (buffers or {}).items()}

    def read(self, path: str) -> bytes:
        data = self.buffers.get(os.path.abspath(path)) if self.buffers else None
        return files.read_bytes(path) if data is None else data

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path) or (bool(self.buffers) and os.path.abspath(path) in self.buffers)

    def names_in(self, folder: str) -> list[str]:
        return sorted(os.listdir(folder or ".")) if os.path.isdir(folder or ".") else []


class CheckedBefore(Exception):
    """A file is part of a joined set that the run has checked. It carries what `Workspace.keep` was given then."""


class Workspace:
    """Reads and parses each file once. It lives for the checking of one file and those joined to it."""

    def __init__(self, disk: Disk | None = None, sets: dict[Hashable, Any] | None = None) -> None:
        """Workspaces that are given the same `sets` read each joined set only once between them."""
        self.disk = disk or Disk()
        self._sets = {} if sets is None else sets  # None for a set with no model
        self._set: Hashable = None
        self.sources: dict[str, Source] = {}
        self._trees: dict[Source, list[Node] | Unreadable] = {}
        self._directives: dict[Source, list[comments.Directive]] = {}

    def source(self, path: str) -> Source:
        """Raises OSError or Unreadable."""
        path = os.path.normpath(path)
        if path not in self.sources:
            self.sources[path] = files.decode(path, self.disk.read(path))
        return self.sources[path]

    def documents(self, source: Source) -> list[Node]:
        """Its trees, with references within the file resolved. Raises Unreadable."""
        if source not in self._trees:
            try:
                self._trees[source] = _parse(source)
            except Unreadable as error:
                self._trees[source] = error
        trees = self._trees[source]
        if isinstance(trees, Unreadable):
            raise trees
        return trees

    def read_set(self, key: Hashable, read: Callable[[], list[T]]) -> list[T]:
        """The models of a joined set, which has one `key` from each of its files. Raises CheckedBefore."""
        if key not in self._sets:
            self._set = key
            if models := read():
                return models
            self._set = self._sets[key] = None
        if self._sets[key]:
            raise CheckedBefore(self._sets[key])
        return []

    def keep(self, outcome: object) -> None:
        """For the other files of the set that was read, if any."""
        if self._set:
            self._sets[self._set] = outcome

    def directives(self, source: Source) -> list[comments.Directive]:
        if source not in self._directives:
            self._directives[source] = []
            if source.suffix == files.PYTHON_SUFFIX and comments.has_directives(source):
                self._directives[source] = comments.directives(source, comments.strings_in_python(source))
            elif isinstance(trees := self._trees.get(source), list) and comments.has_directives(source):
                self._directives[source] = comments.directives(source, comments.strings_in_trees(trees))
        return self._directives[source]


def _parse(source: Source) -> list[Node]:
    syntax = "prototext" if source.suffix in PROTOTEXT_SUFFIXES else "yaml"
    roots: list[Node] = import_module(f"embedlint.syntax.{syntax}").parse(source)
    if syntax == "yaml" and "${" in source.text:
        from embedlint.syntax.references import resolve_references

        for root in roots:
            resolve_references(root)
    return roots
