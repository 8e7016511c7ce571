"""`embedlint inspect` beside loading the table and asking numpy for its singular values, and its memory on 4 GiB."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, Row

SVD = "import sys, numpy\nnumpy.linalg.svd(numpy.load(sys.argv[1]), compute_uv=False)"
_BLOCK_VALUES = 1 << 20


def run(bench: Bench) -> Iterator[Row]:
    for rows, d, at_most in ((30_000, 384, None), (1_000_000, 128, 1 / 4)):
        path = _write_table(bench, rows, d)
        commands = {"ours": ["embedlint", "inspect", path], "svd": [sys.executable, "-c", SVD, path]}
        times = bench.time(commands, 3, ok=(0,))
        yield Row(f"inspect {rows:,} x {d}", times["ours"].seconds, "numpy.linalg.svd", times["svd"].seconds, at_most)
    for d in (128, 8):  # The narrow table has the most fingerprints to keep.
        path = _write_table(bench, 2**30 // d, d)
        peak = bench.time({"ours": ["embedlint", "inspect", path]}, 1, ok=(0,))["ours"].peak_bytes
        yield Row(f"inspect 4 GiB at d={d}, peak memory", peak / 2**30, "the table", 4, 1 / 4, "GiB")


def _write_table(bench: Bench, rows: int, d: int) -> Path:
    """An fp32 table of rank d/4, written in blocks: a child's peak memory starts from this process's."""
    random = np.random.default_rng(bench.random.getrandbits(32))
    basis = random.standard_normal((d // 4, d), np.float32)
    path, step = bench.folder / "table.npy", _BLOCK_VALUES // d
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (rows, d)})
        for start in range(0, rows, step):
            codes = random.standard_normal((min(step, rows - start), len(basis)), np.float32)
            file.write(np.einsum("ik,kj->ij", codes, basis).tobytes())
    return path
