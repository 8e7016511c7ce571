"""The rules as they apply to one file: which are reported, how severely, and with what options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from embedlint.core.model import Model, Value
from embedlint.core.source import Problem
from embedlint.core.spelling import did_you_mean
from embedlint.engine.facts import SCOPES, Context, Facts
from embedlint.engine.rules import CaseGroup, CompiledCase, Rule, option_name
from embedlint.spec.located import duplicate_keys, locate, validate_tree
from embedlint.spec.scalars import SEVERITIES
from embedlint.syntax.tree import Scalar, is_unknown

if TYPE_CHECKING:
    from embedlint.spec.settings import ModelSettings


class TrainingSetup(NamedTuple):
    """What one layer of the settings says about how the model is trained."""

    backend: str | None = None
    optimizer: str | None = None
    budget: int | None = None


class Check(NamedTuple):
    """One rule's cases of one scope."""

    rule: Rule
    group: CaseGroup
    options: Mapping[str, float]

    def fired(self, subjects: list[Facts]) -> list[tuple[Facts, CompiledCase]]:
        return self.group.fired(subjects, self.options)

    def holds(self, case: CompiledCase, facts: Facts) -> bool:
        return bool((not case.guard or case.guard(facts, self.options)) and case.condition(facts, self.options))


@dataclass(eq=False, repr=False)
class Policy:
    rules: dict[str, Rule]
    selected: frozenset[str]
    severities: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    fail_on: str = "error"
    from_settings: TrainingSetup = field(default_factory=TrainingSetup)
    from_flags: TrainingSetup = field(default_factory=TrainingSetup)

    @cached_property
    def checks(self) -> dict[str, list[Check]]:
        """The checks of each scope. Unselected rules are included, since verdicts and fixes depend on them."""
        return {
            scope: [
                Check(rule, rule.cases_by_scope[scope], {**rule.options, **self.options.get(rule.name, {})})
                for rule in self.rules.values()
                if scope in rule.cases_by_scope
            ]
            for scope in SCOPES
        }

    @cached_property
    def error_checks(self) -> dict[str, list[Check]]:
        def can_err(check: Check) -> bool:
            return any(self.severities.get(check.rule.name, case.severity) == "error" for case in check.group.cases)

        return {scope: list(filter(can_err, checks)) for scope, checks in self.checks.items()}

    def reports(self, rule: Rule) -> bool:
        return rule.spec.required or rule.name in self.selected

    def blocks(self, severity: str) -> bool:
        return SEVERITIES.index(severity) >= SEVERITIES.index(self.fail_on)

    def raised_on(self, event: str) -> Rule:
        return next(rule for rule in self.rules.values() if rule.spec.raised_on == event)

    def for_model(self, model: Model) -> tuple[Policy, Context]:
        """The policy and context after the model's own `embedlint:` mapping, whose faults become its problems."""
        own = self._own_settings(model)
        stated = TrainingSetup(own.backend, own.optimizer, own.budget) if own else TrainingSetup()
        layers = zip(self.from_flags, stated, self.from_settings, strict=True)
        backend, optimizer, budget = (next((value for value in layer if value is not None), None) for layer in layers)
        in_file = model.settings and stated.budget is not None and self.from_flags.budget is None
        place = locate(model.settings, ("budget",), any_case=True) if model.settings and in_file else None
        context = Context(model, backend, optimizer, Value(budget, place), symbolic=_has_symbols(model))  # type: ignore[arg-type]
        if not own or not own.rules:
            return self, context
        options = {name: {**self.options.get(name, {}), **by_option_name(given)} for name, given in own.rules.items()}
        return replace(self, options={**self.options, **options}), context

    def _own_settings(self, model: Model) -> ModelSettings | None:
        node = model.settings
        if node is None or (isinstance(node, Scalar) and node.is_null):
            return None
        if is_unknown(node):
            model.problems.append(Problem(node, "The `embedlint` mapping must be written out in this file."))
            return None
        own: ModelSettings | None
        own, problems = validate_tree("ModelSettings", node, any_case=True)
        problems += duplicate_keys(node)
        for name, options in own.rules.items() if own else ():
            for path, message in wrong_options(self.rules, name, options):
                problems.append(Problem(locate(node, ("rules", *path), of_key=True, any_case=True), message))
        model.problems += problems
        return None if problems else own


def _has_symbols(model: Model) -> bool:
    for table in model.tables:
        if table.d.symbolic or (table.rows and table.rows.symbolic) or table.padding_idx.symbolic:
            return True
        for feature in table.features:
            if feature.n.symbolic:
                return True
    return False


def by_option_name(options: Mapping[str, float]) -> dict[str, float]:
    return {option_name(name): value for name, value in options.items()}


def wrong_rule(rules: Mapping[str, Rule], name: str) -> str | None:
    return None if name in rules else f"`{name}` is not a rule. {did_you_mean(name, rules)}"


def wrong_options(
    rules: Mapping[str, Rule], name: str, options: Mapping[str, float]
) -> list[tuple[tuple[str, ...], str]]:
    if fault := wrong_rule(rules, name):
        return [((name,), fault)]
    known = list(rules[name].spec.options)
    return [
        (
            (name, option),
            f"`{option}` is not an option of `{name}`. {did_you_mean(option, known) if known else 'It has none.'}",
        )
        for option in options
        if option_name(option) not in rules[name].options
    ]
