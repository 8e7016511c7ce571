"""`embedlint profile` beside pandas, and within a memory limit."""

import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Bench, Command, Row

HERE = Path(__file__).resolve().parent
# -P, since this file would hide the standard library's `profile` from a script in this folder.
PYTHON = (sys.executable, "-P")
SAME = ("distinct", "min_id", "max_id", "mean_k", "max_k", "observed_bits", "coverage", "held_out_bits")


def run(bench: Bench) -> Iterator[Row]:
    log = _write_log(bench, 5)
    commands: dict[str, Command] = {
        "ours": [Path(sys.executable).with_name("embedlint"), "profile", log, "--output-format", "json"],
        "pandas": [*PYTHON, HERE / "profile_pandas.py", log, "pandas"],
        "NumPy on packed keys": [*PYTHON, HERE / "profile_pandas.py", log, "numpy"],
    }
    _require_agreement(commands)
    times = bench.time(commands, 3, ok=(0,))
    ours, case = times.pop("ours"), "profile, 5M rows with a list column"
    for peer, timing in times.items():
        yield Row(case, ours.seconds, peer, timing.seconds, 1 / 3 if peer == "pandas" else None)
    yield Row(
        f"{case}, peak memory", ours.peak_bytes / 2**30, "pandas", times["pandas"].peak_bytes / 2**30, None, "GiB"
    )

    limited: Command = ["embedlint", "profile", _write_log(bench, 50), "--memory-limit", "2GiB"]
    large = bench.time({"ours": limited}, 1, ok=(0,))["ours"]
    yield Row("profile, 50M rows, peak memory", large.peak_bytes / 2**30, "--memory-limit", 2, 1, "GiB")
    yield Row("profile, 50M rows in 2 GiB", large.seconds, "10 x its time for 5M", 10 * ours.seconds)


def _write_log(bench: Bench, millions: int) -> Path:
    """In another process, since a child's peak memory starts from its parent's."""
    path = bench.folder / f"clicks-{millions}M.parquet"
    seed = bench.random.randrange(2**32)
    subprocess.run([*PYTHON, HERE / "profile_data.py", path, str(millions), str(seed)], check=True)
    return path


def _require_agreement(commands: dict[str, Command]) -> None:
    results = {name: json.loads(subprocess.check_output(command))["columns"] for name, command in commands.items()}
    for name, columns in results.items():
        for ours, theirs in zip(results["ours"], columns, strict=True):
            if differing := [key for key in SAME if not math.isclose(ours[key], theirs[key], rel_tol=1e-7)]:
                raise RuntimeError(f"{name} disagrees on {differing} of {ours['name']}")
