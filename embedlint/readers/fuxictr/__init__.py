"""FuxiCTR: experiments, their data sets and feature maps, joined; and tuner files."""

import re

from embedlint.readers.fuxictr.sets import read

__all__ = ["read", "resembles"]
_MARKS = (
    ("tuner_space", "base_expid"),
    ("feature_cols", "dtype", "active"),
    ("dataset_id", "embedding_dim", "model"),
    ("dataset_id", "num_fields"),
)


def resembles(text: str) -> bool:
    return any(all(re.search(rf"""\b{key}["']?\s*:""", text) for key in keys) for keys in _MARKS)
