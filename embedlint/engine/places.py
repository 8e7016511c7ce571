"""Paths of facts, such as `neediest.k`, with which a rule points at a value in the user's file."""

from typing import NamedTuple

from embedlint.core.source import Span
from embedlint.engine.expressions import BadExpression, KnownNames, compile_expression
from embedlint.engine.facts import Facts
from embedlint.engine.facts.base import facts_of


class Target(NamedTuple):
    """Where a path leads."""

    owner: Facts
    span: Span


class FactPath:
    def __init__(self, text: str, known_names: KnownNames) -> None:
        """The path may start with a name from `let`. Raises BadExpression."""
        compile_expression(text, known_names)  # this also refuses a `let` that refers to itself
        steps = text.split(".")
        while steps[0] in known_names.lets:
            steps[:1] = known_names.lets[steps[0]].strip().split(".")
        if not all(step.isidentifier() for step in steps) or steps[0] not in facts_of(known_names.scope):
            raise BadExpression("A place is a fact, such as `d` or `neediest.k`.")
        *self._owners, self._fact = steps

    def follow(self, facts: Facts) -> Target | None:
        """The value's owner and place, or None if a subject on the way is unknown. A subject's place is its name."""
        if not (owner := self._owner(facts)):
            return None
        if isinstance(subject := getattr(owner, self._fact), Facts):
            return Target(subject, subject.place("name"))
        return Target(owner, owner.place(self._fact))

    def key(self, facts: Facts, options: object) -> str | None:
        """An evaluator of what the user's file calls the value."""
        owner = self._owner(facts)
        return owner.written_key(self._fact) if owner else None

    def _owner(self, facts: Facts) -> Facts | None:
        owner: Facts | None = facts
        for step in self._owners:
            owner = owner and getattr(owner, step)
        return owner
