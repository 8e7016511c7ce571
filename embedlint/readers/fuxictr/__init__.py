"""FuxiCTR: experiments, their data sets and feature maps, joined; and tuner files."""

import re

from embedlint.model import Model
from embedlint.readers.fuxictr.experiments import experiments_of
from embedlint.readers.fuxictr.models import models_of
from embedlint.source import Source
from embedlint.syntax.workspace import Workspace

_MARKS = (
    ("tuner_space", "base_expid"),
    ("feature_cols", "dtype", "active"),
    ("dataset_id", "embedding_dim", "model"),
    ("dataset_id", "num_fields"),
)


def read(source: Source, workspace: Workspace) -> list[Model]:
    return models_of(experiments_of(source, workspace))


def resembles(text: str) -> bool:
    return any(all(re.search(rf"""\b{key}["']?\s*:""", text) for key in keys) for keys in _MARKS)
