"""What the probe of `embedlint record` adds to a training step, and whether its memory grows with the steps.

EMBEDLINT_TRAINING_PYTHON names a Python that has PyTorch and RecBole. Without RecBole, its row is left out.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import Bench, Row

PYTHON = os.environ.get("EMBEDLINT_TRAINING_PYTHON", sys.executable)
_PAIRS, _TURNS = 5, 16
_AT_MOST = 1.05
# Whether glibc gives a step's tensors back to the system is chance, and makes two equal runs differ by up to 5%.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


def run(bench: Bench) -> Iterator[Row]:
    shutil.copy(Path(__file__).with_name("record_training.py"), bench.folder / "train.py")
    cases = {"dlrm": ("a 26-table DLRM", 4)}
    if subprocess.run([PYTHON, "-c", "import recbole.trainer"], capture_output=True, check=False).returncode == 0:
        cases["bpr"] = ("RecBole's BPR", 32)
    for model, (title, steps) in cases.items():
        pairs = [_step_times(bench, model, steps) for _ in range(_PAIRS)]
        ours, plain = (statistics.mean(times) * 1000 for times in zip(*pairs, strict=True))
        yield Row(f"record: a step of {title}", ours, "without the probe", plain, _AT_MOST, "ms")
    with _training(bench, "tiny", probed=True) as train:
        early, late = (train(steps)["peak"] / 2**20 for steps in (1000, 9000))
    yield Row("record: peak memory after 10,000 steps", late, "after 1,000", early, 1.01, "MiB")


def _step_times(bench: Bench, model: str, steps: int) -> list[float]:
    """With the probe and without. The two runs take short turns, since a machine's speed drifts by more than 5%."""
    for path in bench.folder.glob("*.evidence.json"):
        path.unlink()
    with _training(bench, model, probed=True) as probed, _training(bench, model, probed=False) as plain:
        turns = [[train(steps)["seconds"] for train in (probed, plain)] for _ in range(1 + _TURNS)]
    if not any('"max_id"' in path.read_text() for path in bench.folder.glob("*.evidence.json")):
        raise RuntimeError("the probe measured no ids, so its time says nothing")
    return [statistics.mean(seconds) / steps for seconds in zip(*turns[1:], strict=True)]  # the first turn warms up


@contextmanager
def _training(bench: Bench, model: str, probed: bool) -> Iterator[Callable[[int], dict[str, float]]]:
    """Starts a training run, and gives a function that has it take some steps."""
    recorder = [sys.executable, "-m", "embedlint", "record", "--steps", "100000", "--"] if probed else []
    with subprocess.Popen(
        [*recorder, PYTHON, "train.py", model],
        cwd=bench.folder,
        env=os.environ | _ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:

        def train(steps: int) -> dict[str, float]:
            print(steps, file=process.stdin, flush=True)
            return json.loads(next(line for line in process.stdout if line.startswith('{"seconds"')))

        yield train
        process.communicate()
