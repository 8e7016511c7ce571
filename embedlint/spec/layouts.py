"""Layouts: where a company's own YAML keeps its tables."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from embedlint.spec import scalars
from embedlint.spec.types import Names, Strict

_One = str | bool | int
_Given = Annotated[_One | list[_One], BeforeValidator(scalars.listed)]


class Layout(Strict):
    """Where tables are, and which keys mean what.

    Each value is a table's key (`"dim"`), a key from the top of the file (`"$.model.dim"`), a fixed value (`16`),
    or a list of those, of which the first that is present counts.
    """

    tables: str
    """The path to a list of tables, a mapping of them by name, or one table. `*` is any one key, `**` any depth."""
    files: Names = []
    """Patterns for the files that have this layout; all YAML and JSON by default."""
    only: dict[str, _Given] = {}
    """Reads a table only if each of these keys has the value, or one of the values, given."""
    skip: dict[str, _Given] = {}
    """Passes over a table if any of these keys has the value, or one of the values, given."""
    name: _Given = []
    """By default, the key that the table stands under."""
    d: _Given = Field()
    """The elements in a row."""
    n: _Given = []
    """The number of ids; by default, the rows that are not reserved."""
    rows: _Given = []
    """The table's height; by default, n plus the reserved rows."""
    k: _Given = []
    """The ids in one lookup; 1 by default."""
    max_k: _Given = []
    """In place of k: the most ids in one lookup."""
    max_len: _Given = []
    """In place of k: a padding length."""
    pooling_factor: _Given = []
    """In place of k: a mean length."""
    t: _Given = []
    """The bits in each id's weight; 0 by default."""
    s: _Given = []
    """The bits or type of an element; 32 by default."""
    output: _Given = []
    """The bits or type of a pooled result."""
    pooling: _Given = []
    """sum (the default), mean, sqrtn, max, or none for a sequence."""
    repeats: _Given = []
    """Whether an id can occur twice in a lookup."""
    hashed: _Given = []
    """Whether ids are hashed into the rows."""
    reserved: _Given = []
    """Rows kept for padding and unseen ids."""
    padding_idx: _Given = []
    """The padding row."""
    table: _Given = []
    """Entries with the same value here are features that share one table."""
    tie: _Given = []
    """Tables with the same value here must have one d."""
    role: _Given = []
    """linear or backbone."""
