"""Facts about a table."""

from __future__ import annotations

import math
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

from embedlint.core import memory
from embedlint.core.dtypes import FP16, NEXT_WIDER, DType
from embedlint.core.files import NOTEBOOK_SUFFIX, PYTHON_SUFFIX
from embedlint.core.model import Recording, Table
from embedlint.core.sizes import Quantity, extreme, less
from embedlint.core.source import Span
from embedlint.engine.facts.base import Context, Facts
from embedlint.engine.facts.feature import FeatureFacts
from embedlint.engine.facts.missing import describe_missing, has_unknown_rows, lacks_only_rows, missing_keys

if TYPE_CHECKING:
    from embedlint.engine.facts.tie import TieFacts


class TableFacts(Facts):
    name: Annotated[str, "The table's name."]
    tie: Annotated[TieFacts, "The tables that must share its d, itself included."]
    d: Annotated[int | None, "Elements in a row."]
    s: Annotated[int | None, "Bits in a stored element."]
    output_bits: Annotated[int | None, "Bits in an element of a pooled result: s, or a wider output type's."]
    rows: Annotated[int | None, "Its rows: as stated, or as many as its features need."]
    reserved: Annotated[int | None, "Rows kept for padding and unseen ids."]
    role: Annotated[str, "linear, backbone, or empty."]
    neediest: Annotated[
        FeatureFacts | None, "Of the features that the bound can judge, the one that needs most width."
    ] = None
    floor: Annotated[int | None, "The neediest feature's floor. The true floor is no lower."] = None
    min_d: Annotated[int | None, "The floor, if the bound can judge every feature."] = None
    resolved: Annotated[bool, "Whether the bound can judge it, or does not apply to it."]

    dtype: Annotated[str | None, "The name of the stored type, such as fp32 or int8."] = None
    quantized: Annotated[bool | None, "Whether elements are integers of 8 bits or fewer."] = None
    backend: Annotated[str | None, "The backend's name, from its format or the settings."]
    feature_count: Annotated[int, "How many features read it."]
    tallest: Annotated[FeatureFacts | None, "The feature that needs the most rows."]
    padding_idx: Annotated[int | None, "The padding row's index."]
    heads: Annotated[int | None, "The attention heads that d must be a multiple of."] = None
    d_step: Annotated[int, "The multiple that a new d is rounded up to, for the backend and the attention heads."] = 1
    added_token: Annotated[str | None, "A token that is added to its tokenizer, with no row added for it."] = None
    sequence_length: Annotated[int | None, "For a table of positions, a sequence length that it is too short for."] = (
        None
    )
    stray_token: Annotated[str | None, "The key of the first special token whose id is outside the table."] = None
    stray_token_id: Annotated[int | None, "That token's id."] = None
    twin: Annotated[TableFacts | None, "Another declaration of it that disagrees on d, rows, s or pooling."] = None
    weights_rows: Annotated[int | None, "The rows of a matrix of another shape that the code hands to it."] = None
    weights_d: Annotated[int | None, "That matrix's width."] = None
    weights_replace: Annotated[bool, "Whether that matrix is assigned in place of its weight, unchecked."] = False
    looks_swapped: Annotated[bool, "Whether its rows are named like a width, and its d like a number of ids."] = False
    trained_rows: Annotated[int | None, "The rows of the trained weights that were inspected."] = None
    trained_d: Annotated[int | None, "Their width."] = None
    rank: Annotated[int | None, "The rank that holds 99.9% of their variance, while the table has their shape."] = None
    recorded_rows: Annotated[int | None, "The rows that it had in a recorded run."] = None
    outdated_rows_from: Annotated[str | None, "The expression that gave those rows, if the code now has another."] = (
        None
    )
    contradicted_by_run: Annotated[bool, "Whether that run had other rows than the code stated, and still states."] = (
        False
    )
    recorded_min_id: Annotated[int | None, "The smallest id that it was asked for in that run."] = None
    recorded_max_id: Annotated[int | None, "The largest id. The rest of the data may hold a larger one."] = None

    declared: Table

    def __init__(self, table: Table, context: Context) -> None:
        self.declared = self.declared_table = table
        self.context = context
        self.assumptions = []
        read = self.read
        self.runtime = _backend_of(table, context)
        self.name = table.name
        self.role = table.role or ""
        self.d = self.read_size("d", table.d)
        self.element: DType | None = read(table.s)
        self.s = None
        if self.element:
            self.dtype, self.s, self.quantized, _ = self.element
        self.backend = self.runtime.name
        self.output_bits = self._output_bits() if table.output or self.runtime.output_bits else self.s
        self.reserved = read(table.reserved)
        self.padding_idx = self.read_size("padding_idx", table.padding_idx)
        if table.heads.value and table.heads.value > 0:
            self.heads = read(table.heads)
        if self.heads or self.runtime.preferred_multiple:
            self.d_step = math.lcm(memory.for_type(self.runtime.preferred_multiple, self.element) or 1, self.heads or 1)
        self.features = self.by_name = [FeatureFacts(feature, self, context) for feature in table.features]
        self.feature_count = len(self.features)
        self.rows = self.read_size("rows", table.rows) if table.rows else self.keep_size("rows", self._default_rows())
        self.tallest = self.features[0] if self.features else None
        if self.feature_count > 1:
            self.by_name = sorted(self.features, key=attrgetter("name"))  # the file's order must not decide a draw
            self.tallest = max(self.by_name, key=self._height)
        self._judge()
        self._add_optional_facts(table)

    def _add_optional_facts(self, table: Table) -> None:
        if table.added_token.value or table.sequence_length.value:
            self.added_token, self.sequence_length = self.read(table.added_token), self.read(table.sequence_length)
        if table.special_ids:
            self._find_stray_token()
        if table.twins:
            self.twin = next((TableFacts(twin, self.context) for twin in table.twins if self._disagrees(twin)), None)
        if table.looks_swapped:
            self.looks_swapped = True
        if given := table.given_weights:
            self.weights_rows = self.read_size("weights_rows", given.rows)
            self.weights_d, self.weights_replace = self.read_size("weights_d", given.d), given.replaces
        if table.recorded:
            self._add_recording(table.recorded)
        if trained := table.trained:
            self.trained_rows, self.trained_d = trained.rows, trained.d
            self.rank = trained.rank if trained.d == self.d and self.rows in (None, trained.rows) else None

    def _add_recording(self, run: Recording) -> None:
        self.recorded_rows, self.outdated_rows_from = run.rows, run.outdated_rows_from
        self.contradicted_by_run = run.contradicted
        self.recorded_min_id, self.recorded_max_id = run.smallest_id.value, run.largest_id.value
        if self.rows and self.recorded_max_id and self.recorded_max_id >= self.rows:
            self.recorded_max_id = self.read(run.largest_id)  # only then does anything rest on what it assumes

    def _find_stray_token(self) -> None:
        for key, value in self.declared.special_ids:
            if (index := self.read(value)) is not None and self.rows and not 0 <= index < self.rows:
                self.stray_token, self.stray_token_id = key, index
                return

    def _disagrees(self, twin: Table) -> bool:
        pairs = ((getattr(self.declared, key), getattr(twin, key)) for key in ("d", "rows", "s", "pooling"))
        return any(a and b and b.span and len({self.read(a), self.read(b)} - {None}) == 2 for a, b in pairs)

    def _output_bits(self) -> int | None:
        if self.declared.output is None:
            bits = memory.for_type(self.runtime.output_bits, self.element) or self.s
        else:
            output = self.read(self.declared.output)
            bits = output and output.bits
        return max(bits, self.s) if bits and self.s else None

    def _default_rows(self) -> Quantity | None:
        largest: Quantity | None = None
        for feature in self.features:
            if not (n := feature.n or feature.size("n")):
                return None
            largest = n if largest is None else extreme("max", [largest, n])
        return None if largest is None or self.reserved is None else largest + self.reserved

    def _height(self, feature: FeatureFacts) -> tuple[bool, int]:
        """A key for finding the tallest feature. Symbolic sizes may have no order, so one that must overflow wins."""
        needed, rows = feature.size("rows_needed"), self.size("rows")
        return bool(needed and rows and less(rows, needed)), feature.rows_needed or 0

    def _judge(self) -> None:
        neediest, all_judged = None, True
        for feature in self.by_name:
            feature.judge(self)
            if feature.min_d is None:
                all_judged = False
            elif neediest is None or (feature.min_d, feature.load) > (neediest.min_d, neediest.load):
                neediest = feature
        if neediest and self.role != "linear":
            self.neediest, self.floor = neediest, neediest.min_d
            self.min_d = self.floor if all_judged else None
        self.resolved = self.role == "linear" or bool(self.min_d and self.d and not has_unknown_rows(self))

    def place(self, fact: str) -> Span:
        if fact in ("bytes", "training_bytes"):
            return self.place(self._size_that_makes_it_large())
        if fact == "rows" and not self.declared.rows and self.tallest:
            return self.tallest.place("n")  # which the rows follow
        if fact == "stray_token_id" and self.stray_token:
            return dict(self.declared.special_ids)[self.stray_token].span or self.declared.name_span
        if fact in ("weights_rows", "weights_d") and (given := self.declared.given_weights):
            return (given.d if fact == "weights_d" else given.rows).span or self.declared.name_span
        return super().place(fact)

    def _size_that_makes_it_large(self) -> str:
        """`rows`, or `d` if the table is unusually wide: more than the square root of its rows."""
        return "d" if self.d and self.rows and self.d**2 > self.rows else "rows"

    @property
    def group(self) -> list[Table]:
        return self.tie.group

    @property
    def has_output_type(self) -> bool:
        """Whether the file or the backend says what type a pooled result has."""
        return bool(self.declared.output or self.runtime.name)

    @property
    def pooling(self) -> str | None:
        """The pooling that every feature of it must use, where the library has such a rule."""
        return self.read(self.declared.pooling)  # type: ignore[no-any-return]

    @property
    def usable_rows(self) -> int | None:
        """Rows less reserved."""
        return None if self.rows is None or self.reserved is None else self.rows - self.reserved

    @property
    def entropy(self) -> float | None:
        """The bits that the neediest feature needs."""
        return self.neediest.demand if self.neediest else None

    @property
    def capacity(self) -> int | None:
        """The bits that it has for them: d times s, or times a wider output's bits."""
        if feature := self.neediest or next(iter(self.features), None):
            return feature.capacity
        return self.d * self.s if self.d and self.s else None

    @property
    def headroom(self) -> float | None:
        """Capacity over entropy, if the table is resolved and its entropy is not 0."""
        neediest = self.neediest
        return self.d / neediest.load if self.d and self.min_d and neediest and neediest.load else None

    @property
    def estimate_fits(self) -> bool:
        """Whether the long lookups in the data fit, for every feature that the bound finds too large."""
        short = [feature for feature in self.features if feature.exceeds_capacity]
        return bool(short) and all(feature.long_lookups_fit for feature in short)

    @property
    def sized_by_data(self) -> bool:
        """Whether it lacks only its rows, and is wide enough for its lookups however many there are."""
        return lacks_only_rows(self)

    @property
    def missing(self) -> str | None:
        """The values that keep the bound from judging it, such as `d, k`."""
        return ", ".join(missing_keys(self)) or None

    @property
    def missing_count(self) -> int:
        """Internal: how many values `missing` lists."""
        return len(missing_keys(self))

    @property
    def missing_in_words(self) -> str | None:
        """Internal: the same as a phrase, such as `width (`config.dim`) and bag size`."""
        return describe_missing(self)

    @property
    def missing_as_comment(self) -> str | None:
        """The same, as a comment would supply them: `d=... k=...`."""
        return self.missing and " ".join(f"{key}=..." for key in self.missing.split(", "))

    @property
    def broken(self) -> bool:
        """Whether a fault in how it or its features are written is reported already."""
        return self.declared.broken or any(feature.declared.broken for feature in self.features)

    @property
    def native(self) -> bool:
        """Whether it is in the native format."""
        return self.context.model.native

    @property
    def in_python(self) -> bool:
        """Whether it is declared in Python source or in a notebook."""
        return self.declared.span.source.suffix in (PYTHON_SUFFIX, NOTEBOOK_SUFFIX)

    @property
    def pretrained(self) -> bool:
        """Whether its weights, and so its width, come from elsewhere."""
        return self.declared.pretrained

    @property
    def takes_comments(self) -> bool:
        """Whether its file's syntax has comments."""
        return self.declared.span.source.suffix != ".json"

    @property
    def d_multiple(self) -> int:
        """The backend rejects a d that is no multiple of this."""
        return memory.for_type(self.runtime.required_multiple, self.element) or 1

    @property
    def max_d(self) -> int | None:
        """The widest d that the backend takes."""
        return memory.for_type(self.runtime.max_d, self.element)

    @property
    def weights_need_sum(self) -> bool:
        """Whether the backend takes per-id weights only with sum pooling."""
        return self.runtime.weights_need_sum

    @property
    def row_bytes(self) -> int | None:
        """A row's bytes, with scale, bias and padding."""
        return memory.row_bytes(self.d, self.element, self.runtime) if self.d and self.element else None

    @property
    def wider_dtype(self) -> str | None:
        """The next wider type, for types under 16 bits."""
        return wider.name if (wider := NEXT_WIDER.get(self.dtype or "")) else None

    @property
    def wider_row_bytes(self) -> int | None:
        """A row's bytes in that type."""
        wider = NEXT_WIDER.get(self.dtype or "")
        return memory.row_bytes(self.d, wider, self.runtime) if self.d and wider else None

    def bytes_as(self, d: int | None, element: DType | None) -> int | None:
        if self.declared.borrowed:
            return 0
        if self.declared.virtual or not (self.rows and d and element):
            return None
        return memory.table_bytes(self.rows, d, element, self.runtime)

    @cached_property
    def bytes(self) -> int | None:
        """The weights' bytes. Unknown for a virtual table, whose rows are not memory."""
        return self.bytes_as(self.d, self.element)

    @property
    def bytes_in_16_bits(self) -> int | None:
        """The weights' bytes in a 16-bit copy."""
        return self.bytes_as(self.d, FP16)

    @property
    def bytes_at_floor(self) -> int | None:
        """The weights' bytes if d were the floor, rounded up for the backend."""
        return self.bytes_as(self.floor and memory.round_up(self.floor, self.d_step), self.element)

    @property
    def is_trained(self) -> bool:
        return not self.declared.frozen and bool(self.element and memory.is_trainable(self.element, self.runtime))

    @cached_property
    def allocation(self) -> memory.Allocation | None:
        in_run = self.declared.recorded and self.declared.recorded.optimizer
        optimizer = self.context.optimizer or self.read(self.context.model.optimizer) or in_run
        if self.declared.virtual or self.declared.borrowed or not (self.rows and self.d and self.element):
            return None
        weights = memory.Allocation(self.rows, self.d, self.element, self.runtime)
        if not self.is_trained or optimizer not in memory.OPTIMIZERS:
            return weights
        sparse = self.read(self.declared.sparse) is not False  # an unknown must not add to the bill
        return weights._replace(optimizer=optimizer, sparse=sparse)

    @cached_property
    def training_bytes(self) -> int | None:
        """Weights, dense gradient and optimizer state; with no optimizer known, weights alone."""
        return self.allocation.total_bytes if self.allocation and self.allocation.optimizer else self.bytes


def _backend_of(table: Table, context: Context) -> memory.Backend:
    """The backend that its format fixes, or else the one in the settings, in a recorded run, or implied by the code."""
    name = table.backend or context.backend or (table.recorded and table.recorded.backend) or table.implied_backend
    return memory.BACKENDS.get(name or "", memory.NO_BACKEND)
