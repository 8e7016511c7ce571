"""Turning a rule's new d or rows into edits, where that is safe."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from embedlint.core.bound import MAX_N
from embedlint.core.model import Table, Value, table_fields
from embedlint.core.results import Edit, Fix, Location
from embedlint.core.source import Span, shown
from embedlint.engine.facts import ModelFacts, TableFacts
from embedlint.engine.policy import Policy
from embedlint.syntax.tree import Scalar

# A fix that moves more tables than this goes with the first finding alone, or the output would grow as their square.
_MAX_REPEATED_EDITS = 64


class Fixer:
    """Proposes the fixes of one model, and withholds any that would cause a new error."""

    def __init__(self, model: ModelFacts, policy: Policy) -> None:
        self.model = model
        self.policy = policy
        self._offered: dict[tuple[Table, str, int], Fix | None] = {}

    def propose(self, table: TableFacts, key: str, new: float | None) -> Fix | None:
        if new is None or not 1 <= new <= MAX_N or new != int(new):
            return None
        moved = table.group if key == "d" else [table.declared]
        proposal = (moved[0], key, int(new))
        if proposal in self._offered:
            return self._offered[proposal] if len(moved) <= _MAX_REPEATED_EDITS else None
        edits = _edits([getattr(twin, key) for each in moved for twin in (each, *each.twins)], int(new))
        fix = None
        if edits and not self._adds_error(table, moved, key, int(new)):
            subject = shown(table.name) if len(moved) == 1 else table.tie.table_names
            fix = Fix(f"Set {table.written_key(key)} to {int(new)} in {subject}", edits, key)
        self._offered[proposal] = fix
        return fix

    def _adds_error(self, table: TableFacts, moved: list[Table], key: str, new: int) -> bool:
        changed = {each: _with(each, key, new) for each in moved}
        after = ModelFacts([changed.get(each, each) for each in table.group], self.model.context)
        before = partial(ModelFacts, table.group, self.model.context)
        has_new_error = self._has_new_error(after, before, ("feature", "table", "tie", "width"))
        after.break_cycles()
        if has_new_error:
            return True
        pairs = list(zip(after.tables, table.tie.members, strict=True))
        weights = sum((new.bytes or 0) - (old.bytes or 0) for new, old in pairs)
        training = sum((new.training_bytes or 0) - (old.training_bytes or 0) for new, old in pairs)
        if weights <= 0:
            return False
        grown = self.model.grown(weights, training)
        if self._has_new_error(grown, lambda: self.model, ("model",)):
            return True
        self.model = grown  # so that the fixes are safe together, not only one by one
        return False

    def _has_new_error(self, after: ModelFacts, before: Callable[[], ModelFacts], scopes: tuple[str, ...]) -> bool:
        errors = self._errors(after, scopes)
        return bool(errors and errors - self._errors(before(), scopes))

    def _errors(self, model: ModelFacts, scopes: tuple[str, ...]) -> set[tuple[str, ...]]:
        return {
            (
                check.rule.name,
                scope,
                facts.declared_table.name if scope == "feature" and facts.declared_table else "",
                facts.name,
            )
            for scope in scopes
            for check in self.policy.error_checks[scope]
            for facts, case in check.fired([model] if scope == "model" else model.subjects[scope])
            if self.policy.severities.get(check.rule.name, case.severity) == "error"
        }


def _with(table: Table, key: str, new: int) -> Table:
    changed = Table(*table_fields(table))  # several times quicker than `replace`
    changed.twins = tuple(_with(twin, key, new) for twin in table.twins)
    setattr(changed, key, Value(new, table.name_span))
    return changed


def _edits(values: list[Value[int] | None], new: int) -> tuple[Edit, ...]:
    """The edits that give all these sizes the new value, or none if any of them cannot be changed safely."""
    moving = [value for value in values if value is None or value.value != new]
    sizes = [_Size(value, value.span) for value in moving if value and value.span and _is_fixable(value)]
    if len(sizes) < len(moving):
        return ()
    spans = _spans_to_edit(sizes, grows=all(new > (size.value.value or 0) for size in sizes))
    return tuple(_edit(spans[place], new) for place in sorted(spans))


def _spans_to_edit(sizes: "list[_Size]", grows: bool) -> dict[tuple[str, int], Span]:
    """A literal if all of its readers are moving, and otherwise the aliases of those that are. Empty if that fails.

    Widths that share a value may have to match, in code that we cannot see, so an alias is replaced only to grow.
    """
    by_literal = Counter(_place(size.literal) for size in sizes)
    by_alias = Counter(_place(size.alias) for size in sizes if size.alias)
    spans: dict[tuple[str, int], Span] = {}
    for size in sizes:
        if by_literal[_place(size.literal)] == size.value.readers:
            spans[_place(size.literal)] = size.literal
        elif grows and size.alias and by_alias[_place(size.alias)] == size.alias_readers:
            spans[_place(size.alias)] = size.alias
        else:
            return {}
    return spans


def _is_fixable(value: Value[int]) -> bool:
    return value.value is not None and value.readers is not None and not value.assumed and not value.computed


class _Size(NamedTuple):
    """A size that a fix has to move, and the places where it can do so."""

    value: Value[int]
    span: Span

    @property
    def literal(self) -> Span:
        return self.span.origin or self.span

    @property
    def alias(self) -> Scalar | None:
        """The alias or reference in a config file through which the size reads its literal."""
        steps = (self.span, *self.value.via)
        return next((step for step in steps if isinstance(step, Scalar) and step.origin is self.literal), None)

    @property
    def alias_readers(self) -> int | None:
        """The most sizes that may read the alias. Code that reads the literal may be doing so through the alias."""
        in_config = self.literal.readers if isinstance(self.literal, Scalar) else None
        if not (self.alias and self.alias.readers and self.value.readers and in_config):
            return None
        return self.alias.readers + max(self.value.readers - in_config, 0)


def _place(span: Span) -> tuple[str, int]:
    return span.source.path, span.start


def _edit(span: Span, new: int) -> Edit:
    written = span.source.text[span.start : span.end]
    if len(written) > 1 and written[0] == written[-1] and written[0] in "'\"" and not span.origin:
        span = Span(span.source, span.start + 1, span.end - 1)
    else:
        span = Span(span.source, span.start, span.start + len(written.rstrip()))  # a block scalar ends past its line
    return Edit(Location.of(span), span.start, span.end, str(new))
