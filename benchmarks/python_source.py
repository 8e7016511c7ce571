"""`embedlint check` on real Python source: RecBole beside mypy and pylint, and torch beside ruff on one thread."""

import os
import venv
from collections.abc import Iterator
from importlib.metadata import packages_distributions

from benchmarks.harness import Bench, Command, Row
from benchmarks.projects import copy_of_recbole, installed_package

CHECK = ["embedlint", "check", "--no-cache"]


def run(bench: Bench) -> Iterator[Row]:
    yield from _recbole(bench)
    package = installed_package("torch")
    commands: dict[str, Command] = {"ours": [*CHECK, package], "ruff": ["ruff", "check", "--no-cache", package]}
    ours, ruff = bench.time(commands, 3).values()
    yield Row("the torch package", ours.seconds, "ruff, one thread", ruff.seconds, 1)


def _recbole(bench: Bench) -> Iterator[Row]:
    """The peers see no installed library, which is their best case: following torch would slow them many times."""
    project = copy_of_recbole(bench.folder / "recbole")
    venv.create(empty := bench.folder / "empty")
    mypy: Command = [
        *("mypy", f"--cache-dir={os.devnull}", "--ignore-missing-imports"),
        *("--python-executable", empty / "bin/python", "."),
    ]
    ours, typed = bench.time({"ours": CHECK, "mypy": mypy}, 3, project).values()
    yield Row("RecBole", ours.seconds, "mypy, no cache", typed.seconds, 1 / 2)
    libraries = ",".join(name for name in packages_distributions() if name.isidentifier() and name != "recbole")
    pylint = bench.once(
        ["pylint", "-E", "--exit-zero", f"--ignored-modules={libraries}", "--recursive=y", "."], project, ok=(0,)
    )
    yield Row("RecBole", ours.seconds, "pylint -E", pylint.seconds, 1 / 10)
