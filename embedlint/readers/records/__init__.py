"""Tables in YAML or JSON."""

from embedlint.model import Model
from embedlint.source import Source
from embedlint.syntax.workspace import Workspace


def read(source: Source, workspace: Workspace) -> list[Model]:
    return []


def resembles(text: str) -> bool:
    return False
