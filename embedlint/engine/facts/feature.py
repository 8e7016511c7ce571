"""Facts about one feature as it reads one table."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from embedlint.core import bound
from embedlint.core.bound import Lookup
from embedlint.core.keys import key_of
from embedlint.core.model import Feature, Table, Value
from embedlint.core.sizes import Size
from embedlint.core.source import Span, shown
from embedlint.engine.facts.base import Context, Facts

if TYPE_CHECKING:
    from embedlint.engine.facts.table import TableFacts
    from embedlint.spec.evidence import MeasuredFeature

MIN_LOOKUPS = 1000  # the non-empty lookups that a profile needs before it can clear a finding
_ALL_IDS, _MANY_IDS = 2**64, 2**24
_REACHES_EVERY_ROW = Value(True, assumed="the hashed ids, whose number is not stated, reach every row")


def length_grew(feature: Feature, measured: MeasuredFeature) -> bool:
    """Whether the feature now allows longer lookups than were declared, or seen, when its data was profiled."""
    return (feature.k.value or 0) > max(measured.k or 0, measured.max_k)


class FeatureFacts(Facts):
    name: Annotated[str, "The feature's name."]
    table: Annotated[TableFacts | None, "The table that it reads."]
    n: Annotated[int | None, "How many ids exist."]
    k: Annotated[int | None, "Ids pooled in a lookup, or the most; 1 for a sequence."]
    t: Annotated[int | None, "Bits in each id's weight."]
    at_most: Annotated[bool, "Whether k is a maximum."]
    repeats: Annotated[bool | None, "Whether an id can occur twice in a lookup."]
    hashed: Annotated[bool | None, "Whether ids are hashed into rows."]
    pooling: Annotated[str | None, "sum, mean, sqrtn, max or none."]
    is_bag: Annotated[bool, "Whether a lookup sums or weights rows, rather than returning one as it is stored."] = False
    entropy: Annotated[float | None, "The bits that a lookup carries."] = None
    attainable: Annotated[bool | None, "Whether all counted lookups can occur. Assumed if hashed with no n."] = True
    row_decides: Annotated[bool, "Whether telling single ids apart in a stored row needs more width than the bag."] = (
        False
    )
    demand: Annotated[
        float | None, "The bits that decide the width: the entropy, or a single id's if `row_decides`."
    ] = None
    element_bits: Annotated[int | None, "Bits in each element that carries the demand: s, or a wider output's."] = None
    min_d: Annotated[int | None, "The floor: the narrowest d that tells its lookups apart."] = None

    id_type: Annotated[str | None, "A type that ids are cast to on their way to the table."] = None
    exact_ids: Annotated[int | None, "How many ids survive that cast, if it is to a float type."] = None
    largest_id: Annotated[int | None, "The largest id that the code gives it, where that is past the last row."] = None
    largest_id_reason: Annotated[str | None, "Internal: why the ids go that far, as a clause."] = None
    counted_column: Annotated[str | None, "The column of its raw ids, if the rows count its distinct values."] = None
    missing_table: Annotated[str | None, "The name of its table, if nothing declares that."] = None
    undeclared: Annotated[bool, "Whether a table lists it although nothing declares it."] = False
    nearest_name: Annotated[str | None, "The declared name that either of those may have meant."] = None
    measured: Annotated[bool, "Whether the evidence file has a profile of its data."] = False
    measured_k: Annotated[int | None, "The largest bag in the data."] = None
    measured_rows: Annotated[int | None, "The rows that the largest id in the data needs, if not hashed."] = None
    measured_negative: Annotated[bool, "Whether the data holds a negative id, and ids are not hashed."] = False
    measured_ids: Annotated[int | None, "How many distinct ids the data holds."] = None
    measured_lookups: Annotated[int | None, "How many of the data's lookups are not empty."] = None
    changed_since_measured: Annotated[bool, "Whether n, t or being a sequence has changed since the profile."] = False
    outgrown_k: Annotated[int | None, "The length that the data was profiled for, if the declared one is now more."] = (
        None
    )
    estimated_bits: Annotated[float | None, "An upper estimate of its average lookup's entropy, unless stale."] = None
    long_lookup_bits: Annotated[float | None, "The same for its longest lookups, given 1,000 non-empty ones."] = None
    recorded_k: Annotated[int | None, "The largest bag of a recorded run."] = None

    declared: Feature
    lookup: Lookup | None = None
    load = -1.0  # the floor before it is rounded up

    def __init__(self, feature: Feature, table: TableFacts | None, context: Context) -> None:
        self.declared = self.declared_feature = feature
        self.context = context
        self.table = table
        self.declared_table = table.declared if table else None
        self.assumptions = table.assumptions if table else []
        read = self.read
        self.name = feature.name
        self.n = self.read_size("n", feature.n)
        self.t = read(feature.t)
        self.hashed = read(feature.hashed)
        self.repeats = read(feature.repeats)
        self.pooling = read(feature.pooling)
        self.at_most = feature.at_most and self.pooling != "none"
        self.k = 1 if self.pooling == "none" else read(feature.k)
        if cast := feature.id_type.value:
            self.id_type, self.exact_ids = cast.name, cast.exact_up_to and cast.exact_up_to + 1
        if feature.id_range:
            self.largest_id = self.read_size("largest_id", feature.id_range.largest)
            self.largest_id_reason = feature.id_range.reason
        if feature.counted_column.value:
            self.counted_column = read(feature.counted_column)
        if feature.missing_table or feature.undeclared:
            self.missing_table = feature.missing_table.value if feature.missing_table else None
            self.undeclared, self.nearest_name = feature.undeclared, feature.nearest
        if feature.recorded_k:
            self.recorded_k = feature.recorded_k
        if feature.measured:
            self._add_measurements(feature.measured)

    def _add_measurements(self, data: MeasuredFeature) -> None:
        self.measured, self.measured_k = True, data.max_k
        if self.hashed is False:
            self.measured_rows, self.measured_negative = data.rows_needed, data.negative_ids
        self.measured_ids, self.measured_lookups = data.distinct_ids, data.nonempty_lookups
        self.changed_since_measured = self._differs_from(data)
        if length_grew(self.declared, data):
            self.outgrown_k = max(data.k or 0, data.max_k)
        if not self.changed_since_measured and self.outgrown_k is None:
            self.estimated_bits = data.estimated_bits
            self.long_lookup_bits = data.long_lookup_bits if (data.nonempty_lookups or 0) >= MIN_LOOKUPS else None

    def _differs_from(self, data: MeasuredFeature) -> bool:
        """Whether the feature has changed since its profile. An estimate that was made without n holds for any n."""
        feature = self.declared
        is_sequence = feature.pooling.value == "none"
        return data.n not in (None, feature.n.value) or data.t != feature.t.value or data.sequence == (not is_sequence)

    def judge(self, table: TableFacts) -> None:
        """Works out the entropy and the floor. It waits for the table's rows, which depend on all of its features."""
        self.is_bag = self.pooling != "none" and (self.k != 1 or self.t != 0)
        s = table.s
        bits = self.element_bits = table.output_bits if self.is_bag else s
        lookup = self.lookup = None if self.k is None else self._lookup_of(self.k, table)
        if lookup is None:
            return
        buckets = self.declared.bucketized and not (lookup.t or lookup.hashed_rows) and max(lookup.n // lookup.k, 1)
        need = bound.bucketized_entropy(buckets, lookup.k) if buckets else bound.entropy(lookup)
        self.entropy = self.demand = need.bits
        if self.n is None:
            self.attainable = self.read(_REACHES_EVERY_ROW)
        if s is None or bits is None:
            return
        self.min_d, self.load = bound.floor_width(need, bits), need.bits / bits
        if bits > s:
            row = bound.entropy(Lookup(buckets or lookup.n, hashed_rows=lookup.hashed_rows))  # of a single id
            self.min_d = max(self.min_d, bound.floor_width(row, s))
            if row.bits / s > self.load:
                self.row_decides, self.demand, self.element_bits, self.load = True, row.bits, s, row.bits / s

    def _lookup_of(self, k: int, table: TableFacts) -> Lookup | None:
        n, t, repeats = self.n, self.t, self.repeats
        if t is None or self.hashed is None or (k > 1 and (repeats is None or self.pooling is None)):
            return None
        if not self.hashed:
            return Lookup(n, k, t, bool(repeats), self.at_most) if n else None
        rows = min(table.usable_rows or 0, bound.MAX_N)
        if rows < 1:
            return None
        return Lookup(n, k, t, bool(repeats), self.at_most, rows) if n else Lookup(rows, k, t, True, self.at_most)

    def place(self, fact: str) -> Span:
        ids = self.declared.id_range
        return (fact == "largest_id" and ids and ids.largest.span) or super().place(fact)

    @property
    def group(self) -> list[Table]:
        return self.table.group if self.table else []

    @property
    def ids(self) -> int | None:
        """n, or the rows that ids are hashed into when n is not stated."""
        return self.n or (self.table.usable_rows if self.hashed and self.table else None)

    @property
    def capacity(self) -> int | None:
        """The bits that the table has for its demand."""
        d = self.table.d if self.table else None
        return d * self.element_bits if d and self.element_bits else None

    @cached_property
    def largest_k(self) -> int | None:
        """The largest k that the table's output can carry, up to its own k where that is known."""
        table, n = self.table, self.n or bound.MAX_K
        if not (table and table.d and table.output_bits):
            return None
        most = self.k or (bound.MAX_K if self.repeats or self.at_most else min(n, bound.MAX_K))
        lookup = self._lookup_of(most, table)
        return bound.largest_k(lookup, table.d * table.output_bits) if lookup else None

    @property
    def rows_needed(self) -> int | None:
        """n plus the reserved rows; one more than the reserved rows if it is hashed."""
        ids = None if self.hashed is None else 1 if self.hashed else self.n or self.size("n")
        reserved = self.table.reserved if self.table and not (type(ids) is Size and self.n_is_the_rows) else 0
        return None if ids is None or reserved is None else self.keep_size("rows_needed", ids + reserved)

    @property
    def exceeds_capacity(self) -> bool:
        """Whether its floor is above its table's d."""
        return bool(self.min_d and self.table and self.table.d and self.min_d > self.table.d)

    @property
    def long_lookups_fit(self) -> bool:
        """Whether enough up-to-date data shows that its longest lookups fit in its table's vector."""
        bits = self.long_lookup_bits
        return bits is not None and not self.row_decides and bits <= (self.capacity or 0)

    @property
    def k_key(self) -> str | None:
        """Internal: the name under which k is written, if it has one."""
        return key_of(self.declared.k)

    @property
    def title(self) -> str:
        """Internal: its quoted name, and its table's if that differs."""
        table = self.table.name if self.table else self.name
        return shown(self.name) + ("" if table == self.name else f" (table {shown(table)})")

    @property
    def knows_profiled_length(self) -> bool:
        """Internal: whether the evidence file says what length was declared when the data was profiled."""
        return bool(self.declared.measured and self.declared.measured.k)

    @property
    def n_counts_buckets(self) -> bool:
        # Where only rows are written, readers take n from them. Once ids are hashed, that is not their number.
        n, rows = self.declared.n, self.declared_table and self.declared_table.rows
        return bool(self.hashed and rows and (n is rows or (n.span and n.span is rows.span and n.computed)))

    @property
    def hashed_ids(self) -> int | None:
        """How many ids are hashed: n where that is stated apart from the rows, or else the number in the data."""
        if not self.hashed:
            return None
        return self.measured_ids if self.n is None or self.n_counts_buckets else self.n

    @property
    def fits_whatever_the_rows(self) -> bool:
        # A padding length is a limit that few bags reach, so such a bag is held against many ids, not against all.
        if self.k is None or self.t is None or self.capacity is None:
            return False
        ids = _MANY_IDS if self.k > 1 and self.declared.k.assumed else _ALL_IDS
        return bound.entropy(Lookup(ids, self.k, self.t, self.k > 1, self.at_most and self.k > 1)).bits <= self.capacity

    @property
    def n_is_the_rows(self) -> bool:
        # Where nothing says how many ids exist, a reader gives the feature its table's rows, reserved ones included.
        n, rows = self.declared.n, self.declared_table.rows if self.declared_table else None
        return rows is not None and (n is rows or (n.symbolic is not None and n.symbolic == rows.symbolic))

    @property
    def collision_share(self) -> float | None:
        """The share of its ids, from 0 to 1, that are expected to share a row."""
        if not self.hashed:
            return None if self.hashed is None else 0.0
        ids, rows = self.hashed_ids, self.table.usable_rows if self.table else None
        return bound.collision_share(ids, rows) if ids and rows and rows > 0 else None
