"""Keras model JSON, as `model.to_json()` writes it in Keras 1, 2 and 3."""

import re

from embedlint.model import Model
from embedlint.readers.keras.graph import calls_in
from embedlint.readers.keras.tables import tables_of
from embedlint.source import Source
from embedlint.syntax.workspace import Workspace


def read(source: Source, workspace: Workspace) -> list[Model]:
    if not resembles(source.text):
        return []
    return [Model(root, tables) for root in workspace.documents(source) if (tables := tables_of(calls_in(root)))]


def resembles(text: str) -> bool:
    return re.search(r"""class_name["']?\s*:\s*["']?(Reversible)?Embedding\b""", text) is not None
