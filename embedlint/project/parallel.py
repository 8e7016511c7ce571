"""A function over many jobs, in forked processes."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from embedlint.core.errors import EmbedlintError

Job = TypeVar("Job")
Done = TypeVar("Done")
_BATCHES_FOR_EACH_PROCESS = 24
_MOST_UNCOLLECTED = 2_000_000  # objects, of some 100 bytes each. Most runs end before they need a collection.
_inherited: list[Callable[[Any], Any]] = []


def can_fork() -> bool:
    """A worker starts no workers of its own."""
    return hasattr(os, "fork") and not _inherited


def for_each(work: Callable[[Job], object], jobs: Sequence[Job]) -> None:
    """`work` over each job, in this process."""
    with _collector_paused():
        for job in jobs:
            _run(work, job)


def parallel_map(work: Callable[[Job], Done], jobs: Sequence[Job], processes: int) -> list[Done]:
    """`work` over each job, in processes that inherit it, so it need not be picklable. Ask `can_fork` first.

    The jobs are dealt into batches like cards, so that slow ones at the start are shared. The results are in no order.
    """
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(processes, get_context("fork"), _start, (work,))
    count = min(len(jobs), _BATCHES_FOR_EACH_PROCESS * processes)
    try:
        return [done for batch in pool.map(_work, (jobs[at::count] for at in range(count))) for done in batch]
    except BrokenProcessPool:
        raise EmbedlintError("a worker process was killed; the machine may be out of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any]) -> None:
    import signal
    import threading

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, end without a traceback of its own
    gc.disable()
    gc.freeze()  # a collection would visit, and so copy, all that the parent has parsed
    _inherited.append(work)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed parent would keep the parent's output open for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(batch: Sequence[Any]) -> list[Any]:
    return [_run(_inherited[0], job) for job in batch]


def _run(work: Callable[[Job], Done], job: Job) -> Done:
    if gc.get_count()[0] > _MOST_UNCOLLECTED:
        gc.collect(0)  # what the jobs before have left
    return work(job)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pauses garbage collection. A job's objects live until it is done, so collecting sooner only wastes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
