"""Spreading many files over forked processes."""

import gc
import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from embedlint.errors import EmbedlintError
from embedlint.run.one_file import Outcome, check_file
from embedlint.run.settings import Projects

# Starting the processes costs about as much as checking this many models.
_FILES_FOR_EACH_PROCESS = 40
_inherited: list[Projects] = []


def check_files(jobs: list[tuple[str, bool]], projects: Projects) -> Iterable[Outcome]:
    processes = min(projects.options.get("jobs", 1), len(jobs) // _FILES_FOR_EACH_PROCESS)
    if processes < 2 or not hasattr(os, "fork"):
        with _collector_paused():
            return [_check_one(job, projects) for job in jobs]
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(processes, get_context("fork"), _start, (projects,))
    try:
        return list(pool.map(_check, jobs, chunksize=max(8, len(jobs) // (16 * processes))))
    except BrokenProcessPool:
        raise EmbedlintError("a worker process was killed; the machine may be out of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(projects: Projects) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, end without a traceback of its own
    gc.disable()
    _inherited.append(projects)


def _check(job: tuple[str, bool]) -> Outcome:
    return _check_one(job, _inherited[0])


def _check_one(job: tuple[str, bool], projects: Projects) -> Outcome:
    gc.collect(0)  # what the file before left
    return check_file(*job, projects)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """All of a file's objects live until it is done, so collecting any sooner only scans them over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
