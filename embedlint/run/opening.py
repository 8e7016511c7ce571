"""Opening the store for a run, with the cache's graph if there is one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from embedlint.project.discovery import set_targets
from embedlint.project.store import Store
from embedlint.run.options import Options

if TYPE_CHECKING:
    from embedlint.project.cache import Cache

# The options that can change an answer in the graph. Each combination has a cache of its own.
_DECISIVE_OPTIONS = (
    *("select", "ignore", "exclude", "fail_on", "backend", "optimizer", "budget"),
    *("config", "isolated", "tables", "places"),
)


@contextmanager
def open_store(paths: Sequence[str], options: Options) -> Iterator[Store]:
    """Results spell their paths in full if all of `paths` are absolute."""
    store = Store(options.get("disk"), options, absolute=bool(paths) and all(map(os.path.isabs, paths)))
    cache = _cache_for(store) if options.get("cache") else None
    if cache:
        store.previous = cache.load()
    set_targets(store, paths)
    yield store
    if cache and store.is_consistent:
        cache.save(store.previous, store.graph)


def _cache_for(store: Store) -> Cache | None:
    from embedlint.project.cache import Cache, cache_folder

    folder = cache_folder()
    given = [store.options.get(name) for name in _DECISIVE_OPTIONS]
    return Cache(folder, [os.getcwd(), store.absolute, given]) if folder else None
