"""A project's config files, by their names and by their keys."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from embedlint.config import hydra
from embedlint.config.documents import documents
from embedlint.core.source import Problem, Unreadable
from embedlint.project.store import Store
from embedlint.python.mentions import plain_name
from embedlint.python.scanning import is_test
from embedlint.syntax.tree import Mapping, Node

SUFFIXES = (".yaml", ".yml", ".json", ".toml")
MAX_CHARACTERS = 2**20  # a larger file is data
_MAX_MATCHED_CHARACTERS = 2**16
_KEY = re.compile(r"([\w-]+)[\"']?[ \t]*[:=\]]")
_MAX_DEPTH = 4


def tree_of(store: Store, path: str, composed: bool, problems: list[Problem]) -> Node | None:
    try:
        source = store.source(path)
        if len(source.text) > MAX_CHARACTERS or source.suffix not in SUFFIXES:
            return None
        return hydra.compose(store, path) if composed else next(iter(documents(store, source)), None)
    except Unreadable as error:
        problems.append(error.problem)
    except OSError:
        pass
    return None


def config_files(store: Store, root: str, suffixes: tuple[str, ...]) -> list[str]:
    """A search: the config files with these suffixes, apart from those of tests."""
    files = store.project_files(root)
    return [
        path
        for path in files
        if path.endswith(suffixes) and not is_test(path, root) and not path.endswith(".evidence.json")
    ]


def keys_in(store: Store, path: str) -> list[str]:
    """A search: the words that look like keys, found without parsing."""
    try:
        text = store.source(path).text
    except (OSError, Unreadable):
        return []
    return sorted(set(_KEY.findall(text))) if len(text) <= _MAX_MATCHED_CHARACTERS else []


def _files_by_key(store: Store, root: str) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for path in store.search(config_files, root, SUFFIXES):
        for key in store.search(keys_in, path):
            files.setdefault(key, []).append(path)
    return files


def files_with_key(store: Store, root: str, key: str) -> list[str]:
    return store.search(_files_by_key, root).get(key, [])


def key_paths(store: Store, path: str) -> list[str]:
    """A search: each key with those above it, joined by dots."""
    return sorted(_paths_in(tree_of(store, path, True, []), "", _MAX_DEPTH))


def _paths_in(node: Node | None, prefix: str, depth: int) -> Iterator[str]:
    for key, value in node.entries()[:500] if isinstance(node, Mapping) and depth else ():
        yield prefix + key.text
        yield from _paths_in(value, f"{prefix}{key.text}.", depth - 1)


def plain_stem(path: str) -> str:
    return plain_name(os.path.splitext(os.path.basename(path))[0]).removesuffix("config")


def files_named(store: Store, root: str, name: str) -> list[str]:
    files = store.search(_files_by_stem, root)
    return files.get(name) or files.get(name.removesuffix("model"), [])


def _files_by_stem(store: Store, root: str) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for path in store.search(config_files, root, SUFFIXES):
        if stem := plain_stem(path):
            files.setdefault(stem, []).append(path)
    return files
