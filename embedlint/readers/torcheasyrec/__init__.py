"""TorchEasyRec pipeline configs."""

import re

from embedlint.model import Model
from embedlint.readers.torcheasyrec.features import declared_features
from embedlint.readers.torcheasyrec.groups import build_model
from embedlint.source import Source
from embedlint.syntax.tree import Mapping
from embedlint.syntax.workspace import Workspace


def read(source: Source, workspace: Workspace) -> list[Model]:
    [root] = workspace.documents(source)
    if isinstance(root, Mapping) and (features := declared_features(root)):
        return [build_model(root, features)]
    return []


def resembles(text: str) -> bool:
    return all(re.search(rf"{field}\s*+:?\s*+[{{<\[]", text) for field in (r"\bfeature_configs", "_feature"))
