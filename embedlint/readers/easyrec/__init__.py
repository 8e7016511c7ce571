"""EasyRec pipeline configs."""

import re

from embedlint.model import Model
from embedlint.readers.easyrec.features import declared_features
from embedlint.readers.easyrec.groups import build_model
from embedlint.readers.easyrec.names import Ranges
from embedlint.source import Source
from embedlint.syntax.tree import Mapping
from embedlint.syntax.workspace import Workspace


def read(source: Source, workspace: Workspace) -> list[Model]:
    [root] = workspace.documents(source)
    ranges = Ranges()
    if isinstance(root, Mapping) and (features := declared_features(root, ranges)):
        return [build_model(root, features, ranges)]
    return []


def resembles(text: str) -> bool:
    fields = (r"\bfeature_configs?\s*+:?\s*+[{<\[]", r"\b(?:input_names|feature_type)\b")
    return all(re.search(field, text) for field in fields)
