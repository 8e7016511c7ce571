"""The native format."""

from embedlint.model import Model
from embedlint.readers.native.build import build_model
from embedlint.readers.native.recognize import find_sections, resembles
from embedlint.source import Source
from embedlint.syntax.workspace import Workspace

__all__ = ["read", "resembles"]


def read(source: Source, workspace: Workspace) -> list[Model]:
    return [build_model(sections) for root in workspace.documents(source) for sections in find_sections(root)]
