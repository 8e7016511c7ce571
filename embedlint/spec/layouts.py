"""Layouts: where a company's own YAML keeps its tables."""

from embedlint.spec.types import Strict


class Layout(Strict):
    """Where tables are, and which keys mean what."""
