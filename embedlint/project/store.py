"""The one way in which a check reads files. It records every question in the dependency graph."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from hashlib import sha256
from itertools import islice
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from embedlint.core import files
from embedlint.core.source import Source, Unreadable
from embedlint.project import discovery, graph, parallel
from embedlint.project.disk import Disk
from embedlint.project.encoding import definition_named, name_of
from embedlint.project.graph import Answer, Graph, Key

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
Trace = dict[Key, None]  # an ordered set of the questions that a computation asked
# A parsed file takes many times the memory of its text, so past this much text the store lets go of what it parsed.
_RETAINED_CHARACTERS = 6 * 2**20
# A file that was only looked through, or is a model by itself, is seldom read again, and is let go of much sooner.
_SHARE_FOR_LONE_FILES = 1 / 24


class _Memo(NamedTuple):
    result: Any  # or the Unreadable that was raised
    trace: Trace


class Store:
    """Reads and parses each file once. What it returns is shared, and must not be changed.

    An answer in the `previous` graph, from the cache or another state of the files, is used again if everything that
    it needs still has the same answer.
    """

    def __init__(
        self,
        disk: Disk | None = None,
        options: Mapping[str, Any] | None = None,
        previous: Graph | None = None,
        absolute: bool = False,
    ) -> None:
        self.disk = disk or Disk()
        self.options = options or {}  # the caller's; a previous graph must have been made with the same ones
        self.previous = previous or {}
        self.absolute = absolute  # how paths are spelled
        self.graph: Graph = {}
        self.targets: list[str] = []  # the files and folders that the user named; set them before the first search
        self.is_consistent = True  # false once a file has changed in the middle of the run
        self._traces: list[Trace] = [{}]
        self._sources: dict[str, Source] = {}
        self._memos: dict[tuple[Any, tuple[Any, ...]], _Memo | None] = {}
        self._streams: dict[str, bytes] = {}  # pipes and devices, which can be read only once
        self._spellings: dict[str, str] = {}
        self._functions: dict[str, Callable[..., Any]] = {}
        self._here = os.path.join(os.getcwd(), "")
        self._retained = self._most_for_one_search = 0

    def spelled(self, path: str) -> str:
        """A path's one spelling: normalised, and relative to the current folder unless the store is `absolute`."""
        spelling = self._spellings.get(path)
        if spelling is None:
            spelling = os.path.normpath(self._here + path if not os.path.isabs(path) else path)
            if not self.absolute:
                inside = spelling.startswith(self._here) and spelling != self._here
                spelling = spelling[len(self._here) :] if inside else os.path.relpath(spelling, self._here)
            self._spellings[path] = self._spellings[spelling] = spelling
        return spelling

    def read(self, path: str) -> bytes:
        """A file's bytes. Raises OSError."""
        path = self.spelled(path)
        self._traces[-1][graph.READ, path] = None
        return self._read(path)

    def source(self, path: str) -> Source:
        """A file's decoded text. Raises OSError or Unreadable."""
        path = self.spelled(path)
        self._traces[-1][graph.READ, path] = None
        if path not in self._sources:
            self._sources[path] = files.decode(path, self._read(path))
            self._retained += len(self._sources[path].text)
        return self._sources[path]

    def is_file(self, path: str) -> bool:
        answer: bool = self.observe(graph.IS_FILE, path)
        return answer

    def names_in(self, folder: str) -> list[str]:
        """The names in a folder. Empty if there is no such folder, or it cannot be listed."""
        answer: list[str] = self.observe(graph.NAMES_IN, folder)
        return answer

    def listing_error(self, folder: str) -> str | None:
        """Why a folder cannot be listed, if it cannot."""
        answer = self.observe(graph.ENTRIES, folder)
        return answer if isinstance(answer, str) else None

    def is_repository(self, folder: str) -> bool:
        """Whether the folder has `.git`."""
        answer: bool = self.observe(graph.IS_REPOSITORY, folder)
        return answer

    def root_of(self, path: str) -> str:
        """The nearest folder above a file that has settings or `.git`, else the current folder."""
        return self.search(discovery.root_of_folder, self.spelled(os.path.dirname(path)))

    def project_files(self, root: str) -> list[str]:
        """The files that `embedlint check ROOT` would look at, and those that the user named. Use it in a `search`."""
        return self.search(discovery.project_files, self.spelled(root))

    def observe(self, kind: str, path: str) -> Any:
        """The value of one of the graph's inputs."""
        key = (kind, self.spelled(path))
        self._traces[-1][key] = None
        return self._input(key).value

    def memo(self, compute: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> T:
        """`compute(store, *arguments)`, once in a run. Each caller depends on all that it read.

        An Unreadable that it raises is raised again for each caller.
        """
        key = (compute, arguments)
        memo = self._memos.get(key)
        if memo is None:
            trace: Trace = {}
            try:
                memo = _Memo(self._traced(trace, compute, arguments), trace)
            except Unreadable as error:
                memo = _Memo(error, trace)
            self._memos[key] = memo
        self._traces[-1].update(memo.trace)
        if isinstance(memo.result, Unreadable):
            raise memo.result
        result: T = memo.result
        return result

    def forget(self, compute: Callable[[Store, *Arguments], Any], *arguments: *Arguments) -> None:
        """Lets go of a memo that is unlikely to be asked for again."""
        self._memos[compute, arguments] = None  # it keeps its place, since the memos are dropped by their order

    def search(self, compute: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> T:
        """Like `memo`, for a question about files that need not belong to the caller's model, such as who imports it.

        The caller depends on the answer alone, and not on the files that were looked through. `compute` is a
        module-level function, and its arguments and answer are plain data, so the answer is cached between runs.
        """
        key = self.key_of(compute, *arguments)
        answer: T = (self.graph.get(key) or self._answer(key)).value
        self._traces[-1][key] = None
        return answer

    def search_ahead(self, keys: Iterable[Key], least_for_each_process: int) -> None:
        """Shares searches that will soon be asked for among processes, if there are enough of them for that to pay."""
        pending = [key for key in keys if not self.reuse(key)]
        processes = min(self.options.get("jobs", 1), len(pending) // least_for_each_process)
        if processes < 2 or not parallel.can_fork():
            return
        for answers, is_consistent in parallel.parallel_map(self._new_answers, pending, processes):
            self._absorb(answers)
            self.is_consistent &= is_consistent

    def key_of(self, compute: Callable[[Store, *Arguments], Any], *arguments: *Arguments) -> Key:
        name = name_of(compute)
        self._functions[name] = compute
        return (name, *arguments)

    def reuse(self, key: Key) -> bool:
        """Whether a search has its answer without being run, which is so if nothing that it needs has changed."""
        if key in self.graph:
            return True
        old = self.previous.get(key)
        if old is None or old.needs is None or not all(map(self.is_unchanged, old.needs)):
            return False
        self.graph[key] = old
        return True

    def is_unchanged(self, key: Key) -> bool:
        """Whether a question of the previous graph has the same answer now."""
        old, new = self.previous[key], self.graph.get(key)
        if new is None and old.needs is None:
            new = self._input(key)
        elif new is None:
            try:
                new = self._answer(key)
            except Exception:  # whoever needs the answer will ask again, and deal with the error
                return False
        return new is old or new.equals(old)

    def _absorb(self, answers: Graph) -> None:
        """Takes in what a forked copy of this store worked out."""
        for key, answer in answers.items():
            known = self.graph.setdefault(key, answer)
            self.is_consistent &= answer.needs is not None or known.equals(answer)

    def inputs_of(self, key: Key, kinds: Iterable[str] = (graph.READ,)) -> list[str]:
        """The paths that a finished search asked about itself, and not by way of other searches."""
        return [need[1] for need in self.graph[key].needs or () if need[0] in kinds]

    def _answer(self, key: Key) -> Answer:
        if not self.reuse(key):
            compute = self._functions.get(key[0]) or definition_named(key[0])
            trace: Trace = {}
            before = len(self._sources), len(self._memos), self._retained
            try:
                self.graph[key] = Answer(self._traced(trace, compute, key[1:]), tuple(trace))
            finally:
                self._limit_memory(*before)
        return self.graph[key]

    def _new_answers(self, key: Key) -> tuple[Graph, bool]:
        """Runs a search in a forked copy of the store, and returns what the original needs to absorb."""
        known = len(self.graph)
        self._answer(key)
        return dict(islice(reversed(self.graph.items()), len(self.graph) - known)), self.is_consistent

    def _traced(self, trace: Trace, compute: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        self._traces.append(trace)
        try:
            return compute(self, *arguments)
        except BaseException:
            self._traces[-2].update(trace)  # a caller that handles the error depends on what caused it
            raise
        finally:
            self._traces.pop()

    def _limit_memory(self, sources_before: int, memos_before: int, retained_before: int) -> None:
        """Drops parsed files once too many are held. That is safe after a search, whose answer is plain data."""
        read_one_file = len(self._sources) == sources_before + 1
        is_lone = read_one_file and (len(self._memos) == memos_before or len(self._traces) == 1)
        limit = _RETAINED_CHARACTERS * (_SHARE_FOR_LONE_FILES if is_lone else 1)
        if self._retained <= limit + 2 * self._most_for_one_search:
            return
        if read_one_file:
            self._forget_newest_source(memos_before)
            self._retained = retained_before
        elif len(self._sources) > sources_before and not self._is_reading():
            # The next model may share these files, so from now on there is room for them.
            self._most_for_one_search = max(self._most_for_one_search, self._retained - retained_before)
            if self._retained > _RETAINED_CHARACTERS + 2 * self._most_for_one_search:
                self._sources.clear()
                self._memos.clear()
                self._retained = 0
                gc.collect()  # traces are cyclic, and a run collects only what is new

    def _is_reading(self) -> bool:
        """Whether a computation that is under way has read a file, and so may still hold its Source."""
        return any(key[0] == graph.READ for trace in self._traces for key in trace)

    def _forget_newest_source(self, memos_before: int) -> None:
        path, _ = self._sources.popitem()
        newer = [self._memos.popitem() for _ in range(len(self._memos) - memos_before)]
        for key, memo in reversed(newer):
            takes_only_text = all(isinstance(argument, str | None) for argument in key[1])
            if memo and takes_only_text and (graph.READ, path) not in memo.trace:
                self._memos[key] = memo

    def _input(self, key: Key) -> Answer:
        if key not in self.graph:
            kind, path = key
            old = self.previous.get(key)
            stamp = self._stamp(kind, path)
            if old and stamp and old.stamp == stamp:
                self.graph[key] = old
            elif kind == graph.READ:
                with suppress(OSError):  # the error is noted as the answer
                    self._read(path)
            else:
                self._note(key, Answer(self._look(kind, path), stamp=stamp))
        return self.graph[key]

    def _stamp(self, kind: str, path: str) -> str | None:
        if kind == graph.TRACKED:
            return self.disk.stamp(os.environ.get("GIT_INDEX_FILE") or os.path.join(path, ".git", "index"))
        return self.disk.stamp(path) if kind == graph.READ else None

    def _look(self, kind: str, path: str) -> Any:
        if kind == graph.IS_FILE:
            return self.disk.is_file(path)
        if kind == graph.IS_REPOSITORY:
            return os.path.exists(os.path.join(path, ".git"))
        if kind == graph.NAMES_IN:
            try:
                return self.disk.names_in(path)
            except OSError:
                return []
        return discovery.observe(self, kind, path)

    def _read(self, path: str) -> bytes:
        key = (graph.READ, path)
        stamp = self.disk.stamp(path)  # before reading, so that a write in between cannot go unnoticed
        try:
            data = self._streams[path] if path in self._streams else self.disk.read(path)
        except OSError as error:
            self._note(key, Answer(f"error: {error.strerror}"))
            raise
        if stamp is None and not self.disk.is_file(path):
            self._streams[path] = data
        known = self.graph.get(key)
        if not (known and stamp and known.stamp == stamp):
            self._note(key, Answer(sha256(data).hexdigest()[:32], stamp=stamp))
        return data

    def _note(self, key: Key, answer: Answer) -> None:
        old = self.previous.get(key)
        if old and old.stamp == answer.stamp and old.equals(answer):
            answer = old  # so that it is seen at a glance to be unchanged
        self.is_consistent &= self.graph.setdefault(key, answer).equals(answer)
