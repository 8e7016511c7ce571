"""`embedlint check` on the whole installed torch package, beside ruff on one thread."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import Bench, Command, Row


def run(bench: Bench) -> Iterator[Row]:
    spec = find_spec("torch")
    if spec is None or spec.origin is None:
        raise RuntimeError("this benchmark reads the source of torch: install it first")
    package = Path(spec.origin).parent
    commands: dict[str, Command] = {
        "ours": ["embedlint", "check", package],
        "ruff": ["ruff", "check", "--no-cache", package],
    }
    ours, ruff = (timing.seconds for timing in bench.time(commands).values())
    yield Row("the torch package", ours, "ruff, one thread", ruff, 1)
