"""Where readers get files and trees, so that an editor's buffers or a git revision can stand in for the disk."""

from __future__ import annotations

import os
from collections.abc import Mapping
from importlib import import_module

from embedlint import files
from embedlint.source import Source, Unreadable
from embedlint.syntax import comments
from embedlint.syntax.tree import Node

YAML_SUFFIXES = (".yaml", ".yml", ".json")
PROTOTEXT_SUFFIXES = (".config", ".pbtxt", ".prototxt", ".textproto", ".txtpb")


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


class Workspace:
    """Reads and parses each file once. It lives for the checking of one file and those joined to it."""

    def __init__(self, disk: Disk | None = None) -> None:
        self.disk = disk or Disk()
        self.sources: dict[str, Source] = {}
        self._trees: dict[Source, list[Node] | Unreadable] = {}
        self._directives: dict[Source, list[comments.Directive]] = {}

    def source(self, path: str) -> Source:
        """Raises OSError or Unreadable."""
        path = os.path.normpath(path)
        if path not in self.sources:
            self.sources[path] = files.decode(path, self.disk.read(path))
        return self.sources[path]

    def beside(self, source: Source, relative_path: str) -> Source | None:
        """A joined file, or None if there is no such file. Raises OSError or Unreadable."""
        path = os.path.join(os.path.dirname(source.path), relative_path)
        return self.source(path) if "\0" not in path and self.disk.is_file(path) else None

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
