"""Writes a click log: a user, and from 0 to 20 ids of a million, the popular ones far more often.

python benchmarks/profile_data.py FILE.parquet MILLIONS SEED
"""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

MILLION = 10**6


def million_rows(random):
    offsets = np.r_[0, random.integers(0, 21, MILLION).cumsum()].astype(np.int32)
    clicks = (MILLION ** random.random(offsets[-1])).astype(np.int64) - 1
    return pa.table({"user": random.integers(0, MILLION, MILLION), "clicks": pa.ListArray.from_arrays(offsets, clicks)})


if __name__ == "__main__":
    random = np.random.default_rng(int(sys.argv[3]))
    with pq.ParquetWriter(sys.argv[1], pa.schema({"user": pa.int64(), "clicks": pa.list_(pa.int64())})) as writer:
        for _ in range(int(sys.argv[2])):
            writer.write_table(million_rows(random), row_group_size=250_000)
