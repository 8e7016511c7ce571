"""safetensors: a length, a JSON header, then the tensors' bytes.

The `safetensors` package maps the whole file, so it cannot keep memory flat on a large table.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

from embedlint.evidence.weights.formats.raw import CUT_SHORT, row_major_blocks
from embedlint.evidence.weights.matrix import Block, Matrix, Tensors, is_matrix

_LARGEST_HEADER = 100_000_000  # The format's own limit.
_DTYPES: dict[str, Any] = {
    "BF16": ml_dtypes.bfloat16,
    "F8_E4M3": ml_dtypes.float8_e4m3fn,
    "F8_E5M2": ml_dtypes.float8_e5m2,
    **{f"F{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    **{f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)},
}


def read_safetensors(path: Path) -> Tensors:
    with path.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if length > _LARGEST_HEADER:
            raise ValueError("it has no safetensors header")
        if 8 + length > path.stat().st_size:
            raise ValueError(CUT_SHORT)
        header = stream.read(length)
    try:
        entries = json.loads(header).items()
        return {name: _tensor(path, 8 + length, name, entry) for name, entry in entries if name != "__metadata__"}
    except (AttributeError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise ValueError("its safetensors header is damaged") from error


def _tensor(path: Path, data_start: int, name: str, entry: dict[str, Any]) -> Matrix | None:
    shape, (begin, end) = tuple(entry["shape"]), entry["data_offsets"]
    if not all(type(number) is int and number >= 0 for number in (*shape, begin, end)):
        raise TypeError
    if data_start + end > path.stat().st_size:
        raise ValueError(CUT_SHORT)
    if not is_matrix(shape) or entry["dtype"] not in _DTYPES:
        return None
    dtype, (height, d) = np.dtype(_DTYPES[entry["dtype"]]), shape
    if end - begin != height * d * dtype.itemsize:
        raise ValueError(f"`{name}` has {end - begin:,} bytes, which does not fit its shape and type")

    def read(rows: range) -> Iterator[Block]:
        with path.open("rb") as stream:
            yield from row_major_blocks(stream, data_start + begin, dtype, d, rows)

    return Matrix(name, height, d, dtype, read)
