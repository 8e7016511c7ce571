"""The peers of `embedlint profile`: its figures from pandas, on Arrow lists and with no loop over rows.

    python benchmarks/profile_pandas.py FILE.parquet pandas|numpy

`pandas` groups with pandas. `numpy` only loads with it, and groups the bags by sorting packed keys.
"""

import json
import sys

import numpy as np
import pandas as pd
from scipy.special import gammaln


def log2_factorial(values):
    return (gammaln(np.arange(values.max() + 1) + 1) / np.log(2))[values]


def figures(ids, k, times, row_bits):
    rows = len(k)
    return {
        "min_id": int(ids.min()),
        "max_id": int(ids.max()),
        "mean_k": k.mean(),
        "max_k": int(k.max()),
        "observed_bits": (times * np.log2(rows / times)).sum() / rows,
        "coverage": 1 - (times == 1).sum() / rows,
        "held_out_bits": row_bits.mean(),
        "standard_error": row_bits.std(ddof=1) / np.sqrt(rows),
    }


def shared_bits(k, n):
    lengths = np.arange(k.max() + 1)
    chance = (np.maximum(np.bincount(k), 1) - 1 + 1 / ((lengths + 1) * (lengths + 2))) / len(k)
    return (lengths * np.log2(k.sum() - lengths + n / 2) - np.log2(chance) - log2_factorial(lengths))[k]


def single_ids(column):
    codes, ids = pd.factorize(column.to_numpy())
    uses, k = np.bincount(codes), np.ones(len(codes), int)
    return {"distinct": len(ids)} | figures(ids, k, uses, shared_bits(k, ids.max() + 1) - np.log2(uses - 0.5)[codes])


def bag_names(ids):
    """A random number for each id. Its sum over a bag names the bag, whatever the order."""
    return np.random.default_rng(0).integers(0, 2**64, len(ids), np.uint64)


def bags_by_pandas(column):
    k = column.list.len().to_numpy()
    codes, ids = pd.factorize(column.list.flatten().to_numpy())
    members = pd.DataFrame({"row": np.repeat(np.arange(len(k)), k), "code": codes})
    runs = members.groupby(["row", "code"], sort=False, as_index=False).size()
    m, code = runs["size"].to_numpy(), runs["code"].to_numpy()
    runs["bits"] = log2_factorial(m) - m * np.log2(np.bincount(codes)[code] - m + 0.5)
    runs["name"] = bag_names(ids)[code] * m.astype(np.uint64)
    rows = runs.groupby("row", sort=False)[["bits", "name"]].sum().reindex(range(len(k)), fill_value=0)
    times = rows["name"].value_counts(sort=False).to_numpy()
    return {"distinct": len(ids)} | figures(ids, k, times, rows["bits"].to_numpy() + shared_bits(k, ids.max() + 1))


def bags_by_numpy(column):
    k, members = column.list.len().to_numpy(), column.list.flatten().to_numpy()
    codes, ids = pd.factorize(members)
    uses = np.bincount(codes)
    # A run of equal keys is one id of one row, and its length how often it stands there.
    keys = np.repeat(np.arange(len(k)) * len(ids), k) + codes
    keys.sort()
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    m = np.diff(starts, append=len(keys))
    row, code = np.divmod(keys[starts], len(ids))
    row_bits = np.bincount(row, log2_factorial(m) - m * np.log2(uses[code] - m + 0.5), len(k))
    sums, ends = np.r_[np.uint64(0), bag_names(ids)[codes].cumsum()], k.cumsum()
    times = pd.Series(sums[ends] - sums[ends - k]).value_counts(sort=False).to_numpy()
    return {"distinct": len(ids)} | figures(ids, k, times, row_bits + shared_bits(k, ids.max() + 1))


if __name__ == "__main__":
    bags = {"pandas": bags_by_pandas, "numpy": bags_by_numpy}[sys.argv[2]]
    data = pd.read_parquet(sys.argv[1], dtype_backend="pyarrow")
    columns = [{"name": name} | (bags if "list" in str(data[name].dtype) else single_ids)(data[name]) for name in data]
    print(json.dumps({"samples": len(data), "columns": columns}))
