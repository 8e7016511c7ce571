"""What a check returns: plain data, with no tie to the files that it came from."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from embedlint.core.narrowing import NarrowingCurve
from embedlint.core.savings import ModelSavings
from embedlint.core.source import Span

_EXCERPT_BEFORE, _EXCERPT_LENGTH = 100, 300  # minified JSON is one long line
_WORST_FIRST = ("error", "warning", "note")


class Location(NamedTuple):
    """Lines and columns count from 1, in code points. The end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, span: Span) -> Self:
        source = span.source
        return cls(source.path, *source.position(span.start), *source.position(span.end))


class CellLocation(NamedTuple):
    """A place in a notebook, by cell and by line and column within that cell."""

    cell: int
    line: int
    column: int
    end_line: int
    end_column: int


class Label(NamedTuple):
    location: Location  # in the file, also for a notebook
    text: str
    excerpt: str  # of its first line; in a notebook, of the cell's code
    excerpt_column: int
    in_cell: CellLocation | None = None

    @classmethod
    def of(cls, span: Span, text: str) -> Self:
        cell, code = _in_cell(span)
        visible = Location.of(code)
        before = min(visible.column - 1, _EXCERPT_BEFORE)
        start = code.start - before
        excerpt = code.source.text[start : start + _EXCERPT_LENGTH].partition("\n")[0].partition("\r")[0]
        if cell is None:
            return cls(visible, text, excerpt, visible.column - before)
        return cls(Location.of(span), text, excerpt, visible.column - before, CellLocation(cell, *visible[1:]))

    @property
    def visible(self) -> Location | CellLocation:
        """The lines and columns that the user's editor shows."""
        return self.in_cell or self.location

    @property
    def address(self) -> str:
        """Such as `model.py:3:14` or `model.ipynb:cell 2:3:14`."""
        cell = f"cell {self.in_cell.cell}:" if self.in_cell else ""
        return f"{self.location.path}:{cell}{self.visible.line}:{self.visible.column}"


def _in_cell(span: Span) -> tuple[int | None, Span]:
    """The notebook cell that holds a span, and the same span in that cell's code. Elsewhere, the span itself."""
    cells = span.source.cells
    if cells and (start := cells.locate(span.start)):
        end = cells.locate(span.end)
        end_offset = end.offset if end and end.cell == start.cell else len(start.code.text)
        return start.cell, Span(start.code, start.offset, end_offset)
    return None, span


class Edit(NamedTuple):
    location: Location
    start: int  # offsets into the decoded text
    end: int
    text: str


class Fix(NamedTuple):
    """Edits that resize a table. They are always unsafe, since it then no longer loads its checkpoints."""

    title: str
    edits: tuple[Edit, ...]
    key: str  # d or rows


class Finding(NamedTuple):
    rule: str
    severity: str
    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    help: str | None
    table: str | None
    feature: str | None
    fix: Fix | None
    labels: tuple[Label, ...]  # the first is at the finding's own place
    blocks: bool  # it is at or above its file's `fail-on`
    required: bool  # it cannot be suppressed or baselined
    badness: float | None
    model: str = ""  # the name of the model that it was found in
    home: str = ""  # that model's home file
    variant: str = ""
    once_per_place: bool = False  # of its rule's findings at this place, only the worst is reported
    # What it hides, and what accepting it must not accept: the same fault in its table's other features, and the same
    # finding in other models.
    others: tuple["Finding", ...] = ()
    concerns: tuple[tuple["ModelIdentity", str], ...] = ()  # each table that it is about, by its model and its name

    @property
    def help_steps(self) -> list[str]:
        """The steps of the help, which has one on each line."""
        return self.help.split("\n") if self.help else []


def in_order_once(findings: Iterable[Finding]) -> list[Finding]:
    """Sorts findings by place. Of those that say the same, the worst is kept, and then the first model's."""
    alike: dict[tuple[str, int, int, str, str, str], list[Finding]] = {}
    for each in sorted(findings, key=_worst_first):
        subject = ("", "") if each.once_per_place else (each.table or "", each.message)
        alike.setdefault((each.path, each.line, each.column, each.rule, *subject), []).append(each)
    return [_first_with_others(alike[identity]) for identity in sorted(alike)]


def _first_with_others(alike: list[Finding]) -> Finding:
    if len(alike) == 1:
        return alike[0]
    distinct: dict[tuple[str | None, ...], Finding] = {}
    for each in (member for finding in alike for member in (finding, *finding.others)):
        distinct.setdefault((each.home, each.model, each.table, each.feature), each._replace(others=()))
    first, *others = distinct.values()
    concerns = dict.fromkeys(table for finding in alike for table in finding.concerns)
    return first._replace(others=tuple(others), concerns=tuple(concerns))


def _worst_first(finding: Finding) -> tuple[int, float, str, str, str]:
    rank = _WORST_FIRST.index(finding.severity)
    return rank, -(finding.badness or 0), finding.home, finding.model, finding.variant


class Places(NamedTuple):
    """Where a table's parts are written."""

    declaration: Location
    name: Location
    d: Location | None
    features: tuple[Location, ...]


class Origin(NamedTuple):
    """The line on which a size is written, which is often in a config file."""

    path: str
    line: int
    in_cell: CellLocation | None = None


class ModelIdentity(NamedTuple):
    """What tells one model from all others, whichever file it was reached from."""

    home: str
    name: str
    variant: str
    ordinal: int = 0  # above 0 only where one file has several models with nothing else to tell them apart


class FeatureReport(NamedTuple):
    name: str
    n: int | None
    k: int | None
    t: int | None
    entropy_bits: float | None
    hashed: bool | None
    largest_k: int | None  # what the table can carry, where k is unknown


class SizeFormula(NamedTuple):
    """A table's memory where a size is not a stated number: (`rows` + `extra_rows`) times the bytes of a row."""

    rows: str  # the unknown part as it is written: empty if there is none, and ? if it is written nowhere
    extra_rows: int
    d: str  # the same for d. If it is not empty, the bytes are those at a trial width
    row_bytes: float
    row_training_bytes: float


class TableReport(NamedTuple):
    path: str
    line: int
    name: str
    rows: int | None
    d: int | None
    s: int | None
    capacity_bits: int | None
    bytes: int | None
    training_bytes: int | None
    min_d: int | None
    headroom: float | None
    verdict: str  # under, ok, over or unknown
    features: tuple[FeatureReport, ...]
    entropy_bits: float | None  # of the neediest feature
    dtype: str | None
    reserved: int | None
    role: str | None
    tie: str | None
    model: str
    missing: str | None  # the values that an unresolved table lacks
    assumed: tuple[str, ...]
    size_assumed: bool  # its rows, d or s rest on an assumed value
    places: Places | None  # only when asked for
    home: str = ""  # its model's home file
    variant: str = ""
    rows_expression: str | None = None  # as the user wrote it, where the data decides the number
    d_expression: str | None = None
    rows_origin: Origin | None = None
    d_origin: Origin | None = None
    sized_by_data: bool = False  # it lacks only its rows, and is wide enough for any number of them
    narrowing: NarrowingCurve | None = None  # the same for both tables that were measured together
    formula: SizeFormula | None = None
    in_cell: CellLocation | None = None  # where it is declared, if that is in a notebook
    exemption: str | None = None  # why its own headroom does not decide its verdict, as a clause


class Tally(NamedTuple):
    """The counts and reports of one model's tables."""

    identity: ModelIdentity
    tables: int
    unresolved: int
    reports: list[TableReport]
    sized_by_data: int = 0
    start: int = 0  # the model's offset in its home file, for listing models in the order that they are written
    files: tuple[str, ...] = ()  # those in which its tables and their values are written
    # The comments in those files that it used, and those that no model of its starting file did. A model that starts
    # at another file may use the latter.
    used_comments: tuple[Location, ...] = ()
    unused_comments: tuple[Location, ...] = ()
    savings: ModelSavings | None = None  # only when asked for


class ModelReport(NamedTuple):
    identity: ModelIdentity
    tables: tuple[int, ...]  # positions in `Result.tables`, where a table that several variants have is listed once
    savings: ModelSavings | None  # only when asked for


class Summary(NamedTuple):
    files: int = 0  # that hold a model
    skipped: int = 0
    tables: int = 0
    unresolved: int = 0
    baselined: int = 0
    sized_by_data: int = 0  # the unresolved tables that lack only their rows


class RuleInfo(NamedTuple):
    summary: str
    explanation: str
    severity: str


class Result(NamedTuple):
    findings: list[Finding]
    summary: Summary
    tables: list[TableReport]  # only when asked for
    paths: list[str]  # the files that hold a model, and those joined to them
    rules: dict[str, RuleInfo]  # those that have findings
    errors: list[str]  # why part of the job could not be done
    remarks: list[str]  # worth telling the user, but no failure
    max_headrooms: tuple[float, ...] = ()  # with `tables`: each `max-headroom` that the settings give, in rising order
    models: tuple[ModelReport, ...] = ()  # with `tables`

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else int(any(finding.blocks for finding in self.findings))
