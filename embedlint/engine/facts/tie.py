"""Facts about tables that have one d, because they are tied or read one value. A table alone is a group of one."""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property
from typing import Annotated, Any

from embedlint.core.model import Table, Value
from embedlint.core.source import Span, shown_list
from embedlint.engine.facts.base import Facts, over_all
from embedlint.engine.facts.dataflow import NextLayerFacts, RefusalFacts
from embedlint.engine.facts.feature import FeatureFacts
from embedlint.engine.facts.narrowing import NarrowingFacts
from embedlint.engine.facts.table import TableFacts

_TABLES_NAMED = 3


class TieFacts(Facts):
    name: Annotated[str, "The tie's name, or empty."]
    table_count: Annotated[int, "How many tables it has."]
    neediest: Annotated[TableFacts, "The table with the highest floor."]
    d: Annotated[int | None, "The tables' d, if they agree."]
    floor: Annotated[int | None, "The highest floor among the features that the bound can judge."]
    min_d: Annotated[int | None, "That floor, if the bound can judge every feature."]
    rows: Annotated[int | None, "The rows of the tallest table."]
    headroom: Annotated[float | None, "The neediest table's headroom, if all are resolved."]
    rank: Annotated[int | None, "The highest trained rank, if every table has one."]
    has_role: Annotated[bool, "Whether any table has a role."]
    d_step: Annotated[int, "The multiple that a new d is rounded up to, for the backend and the attention heads."]
    widest_d: Annotated[int | None, "The largest d."]
    usual: Annotated[TableFacts | None, "If the tables disagree, one with the commonest d."] = None
    odd: Annotated[TableFacts | None, "If the tables disagree, one with another d."] = None
    pretrained: Annotated[bool, "Whether any table's weights, and so the width, come from elsewhere."] = False
    narrowing: Annotated[
        NarrowingFacts | None,
        "What `embedlint narrow` measured of these tables. Of several measurements, the one that needs most width.",
    ] = None
    next_layer: Annotated[
        NextLayerFacts | None,
        "The first place in Python code where a table's vectors meet a layer or a table of another width.",
    ] = None
    refusal: Annotated[
        RefusalFacts | None,
        "The first optimizer in Python code that is given one of the tables, and rejects its gradients.",
    ] = None

    def __init__(self, members: list[TableFacts]) -> None:
        self.members = members
        first = self.neediest = members[0]
        self.context = first.context
        self.name = first.declared.tie or ""
        self.table_count = len(members)
        self.d = self.widest_d = first.d
        self.floor, self.min_d, self.rows, self.rank = first.floor, first.min_d, first.rows, first.rank
        self.has_role, self.d_step = bool(first.role), first.d_step
        if len(members) > 1:
            self._combine(members)
        self.headroom = self.neediest.headroom if self.min_d and self.d else None
        self.declared = self.declared_table = self.neediest.declared
        for member in members:
            self._add_optional_facts(member)

    def _add_optional_facts(self, member: TableFacts) -> None:
        table = member.declared
        if table.pretrained:
            self.pretrained = True
        if table.next_layer and not self.next_layer:
            self.next_layer = NextLayerFacts(table.next_layer, member)
        if table.refusal and not self.refusal:
            self.refusal = RefusalFacts(table.refusal, member)
        if table.narrowing:
            measured = filter(None, [self.narrowing, NarrowingFacts(table.narrowing, self)])
            self.narrowing = max(measured, key=lambda facts: (facts.d, facts.tables))

    def _combine(self, members: list[TableFacts]) -> None:
        members = sorted(members, key=lambda member: member.name)  # so that the file's order decides nothing
        self.neediest = max(members, key=lambda member: member.neediest.load if member.neediest else -1)
        self.floor = max(member.floor or 0 for member in members) or None
        self.min_d = over_all(max, (member.min_d for member in members))
        self.rows = over_all(max, (member.rows for member in members))
        self.rank = over_all(max, (member.rank for member in members))
        self.has_role = any(member.role for member in members)
        self.d_step = math.lcm(*(member.d_step for member in members))
        self._compare_widths(members)

    def _compare_widths(self, members: list[TableFacts]) -> None:
        widths = Counter(member.d for member in members)
        self.d = self.d if len(widths) == 1 else None
        self.widest_d = over_all(max, widths)
        del widths[None]
        if len(widths) > 1:
            commonest = widths.most_common(1)[0][0]
            self.usual = next(member for member in members if member.d == commonest)
            self.odd = next(member for member in members if member.d not in (None, commonest))

    def assumed_values(self) -> list[Value[Any]]:
        return [value for member in self.members for value in member.assumptions]

    def place(self, fact: str) -> Span:
        return self.neediest.place(fact)

    @cached_property
    def group(self) -> list[Table]:
        return [member.declared for member in self.members]

    @cached_property
    def table_names(self) -> str:
        """Internal: the names of the first few tables, quoted."""
        return shown_list(sorted(member.name for member in self.members), _TABLES_NAMED)

    @property
    def neediest_feature(self) -> FeatureFacts | None:
        """The neediest table's neediest feature."""
        return self.neediest.neediest

    @property
    def native(self) -> bool:
        """Whether the tables are in the native format."""
        return self.context.model.native

    @property
    def lacks_rows(self) -> bool:
        """Whether any table is known to have fewer rows than its ids, declared or measured, need."""
        needs = ((f.rows_needed, f.measured_rows, table.rows) for table in self.members for f in table.features)
        return any(rows and max(declared or 0, measured or 0) > rows for declared, measured, rows in needs)

    @cached_property
    def bytes(self) -> int | None:
        """The weights' bytes of all its tables."""
        return over_all(sum, (member.bytes for member in self.members))  # type: ignore[no-any-return]

    @cached_property
    def bytes_in_16_bits(self) -> int | None:
        """The same, in 16-bit copies."""
        return over_all(sum, (member.bytes_in_16_bits for member in self.members))  # type: ignore[no-any-return]


def ties_of(tables: list[TableFacts]) -> list[TieFacts]:
    """Groups tables by their tie, and gives each its `tie` fact."""
    members: dict[object, list[TableFacts]] = {}
    for table in tables:
        members.setdefault(table.declared.tie or table, []).append(table)
    ties = [TieFacts(group) for group in members.values()]
    for tie in ties:
        for member in tie.members:
            member.tie = tie
            if member.twin:
                member.twin.tie = tie
    return ties


def shared_widths(ties: list[TieFacts]) -> list[TieFacts]:
    """Joins the ties whose d is one written value, since an edit of that value changes them all."""
    widths = [_written_width(member.declared) for tie in ties for member in tie.members]
    if len(set(widths)) == len(widths):
        return ties
    groups = {tie: [tie] for tie in ties}
    first_reader: dict[object, TieFacts] = {}
    for tie in ties:
        for member in tie.members:
            other = first_reader.setdefault(_written_width(member.declared), tie)
            if groups[other] is not groups[tie]:
                smaller, larger = sorted((groups[tie], groups[other]), key=len)
                larger += smaller
                groups.update(dict.fromkeys(smaller, larger))
    distinct = {id(group): group for group in groups.values()}.values()
    return [TieFacts([m for tie in group for m in tie.members]) if len(group) > 1 else group[0] for group in distinct]


def _written_width(table: Table) -> object:
    """A key that is equal for the tables that read their d from one place."""
    span = table.d.span and (table.d.span.origin or table.d.span)
    return (span.source, span.start, table.d.value) if span else table
