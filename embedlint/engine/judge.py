"""Running the rules over a model, and making a finding of each case that holds."""

from collections.abc import Iterator
from typing import NamedTuple

from embedlint.core.model import Table
from embedlint.core.results import Finding, Fix, Label
from embedlint.core.source import Problem, Span
from embedlint.engine.assumptions import AssumptionTester, assumption_sentence
from embedlint.engine.facts import Facts, FeatureFacts, ModelFacts, TableFacts, TieFacts
from embedlint.engine.fixes import Fixer
from embedlint.engine.labels import Pointer, labels_for
from embedlint.engine.places import Target
from embedlint.engine.policy import Check, Policy
from embedlint.engine.rules import CompiledCase, Rule
from embedlint.engine.symbolic import without_size


class Raised(NamedTuple):
    """A finding before suppression comments are applied."""

    finding: Finding
    about: list[Span]  # a suppression comment on any line of these covers it
    tables: tuple[str, ...] = ()  # the names of the tables that it concerns


def raise_problem(problem: Problem, policy: Policy) -> Iterator[Raised]:
    rule = policy.raised_on(problem.kind)
    if policy.reports(rule):
        labels = [Label.of(problem.span, ""), *([Label.of(*problem.related)] if problem.related else [])]
        severity = policy.severities.get(rule.name, rule.spec.severity)
        finding = _finding(
            rule, severity, policy, labels, problem.message, problem.help, problem.table, problem.feature
        )
        yield Raised(finding, [problem.within or problem.span], (problem.table,) if problem.table else ())


def _finding(
    rule: Rule,
    severity: str,
    policy: Policy,
    labels: list[Label],
    message: str,
    help: str,
    table: str | None,
    feature: str | None,
    fix: Fix | None = None,
    badness: float | None = None,
) -> Finding:
    place = labels[0].location
    what = rule.name, severity, *place, message, help or None, table, feature, fix, tuple(labels)
    blocks, spec = policy.blocks(severity), rule.spec
    return Finding(*what, blocks, spec.required, badness, home=place.path, once_per_place=spec.once_per_place)


class Judge:
    """One model's findings and verdicts."""

    def __init__(self, model: ModelFacts, policy: Policy) -> None:
        self.policy = policy
        self.verdicts: dict[Table, str] = {}
        self.raised: list[Raised] = []
        self._assumptions = AssumptionTester(model)
        self._fixer = Fixer(model, policy)
        for scope, checks in policy.checks.items():
            for check in checks:
                for facts, case in check.fired(model.subjects[scope]):
                    if case.spec.verdict != "ok":
                        self._record_verdict(check.rule, facts)
                    if policy.reports(check.rule) and not case.is_quiet(facts, check.options):
                        self.raised.append(self._raise(check, case, facts))

    def _record_verdict(self, rule: Rule, facts: Facts) -> None:
        if verdict := rule.spec.verdict:
            for table in facts.group if isinstance(facts, TieFacts) else filter(None, [facts.declared_table]):
                if self.verdicts.get(table) != "under":
                    self.verdicts[table] = verdict

    def _raise(self, check: Check, case: CompiledCase, facts: Facts) -> Raised:
        output, options = case.output, check.options
        stated, assumed = self._assumptions.test(check, case, facts)
        severity = self._severity(check, case, facts, rests_on_assumption=bool(assumed))
        if severity == "error" and stated is not facts and output.message.render(stated, options):
            facts = stated  # an error quotes only what the file states
        pointers = _pointers(check, case, facts)
        primary = pointers[0].target
        owners = [facts, *(pointer.target.owner for pointer in pointers)]
        message = f"{output.message.render(facts, options, 'unknown')}{assumption_sentence(assumed)}"
        table = primary.owner.declared_table if case.scope != "model" else None
        finding = _finding(
            check.rule,
            severity,
            self.policy,
            labels_for(pointers),
            message,
            _help(check, case, facts),
            table=table.name if table else None,
            feature=next((owner.declared_feature.name for owner in owners if owner.declared_feature), None),
            fix=None if assumed else self._fix(check, case, stated, _table_of(primary.owner) or _table_of(facts)),
            badness=without_size(output.badness(facts, options)) if output.badness else None,
        )
        return Raised(finding, _suppressible_at(pointers, owners), _tables_concerned(check.rule, facts, owners))

    def _severity(self, check: Check, case: CompiledCase, facts: Facts, rests_on_assumption: bool) -> str:
        note_when = case.output.note_when
        default = "note" if note_when and note_when(facts, check.options) else case.severity
        severity = self.policy.severities.get(check.rule.name, default)
        return "warning" if severity == "error" and rests_on_assumption else severity

    def _fix(self, check: Check, case: CompiledCase, stated: Facts, table: TableFacts | None) -> Fix | None:
        if not (case.output.fix and table):
            return None
        key, new_value = case.output.fix
        return self._fixer.propose(table, key, without_size(new_value(stated, check.options)))


def _pointers(check: Check, case: CompiledCase, facts: Facts) -> list[Pointer]:
    """The case's places with their words. The first is the finding's own, which falls back on the subject's name."""
    (own_path, own_words), *others = case.output.labels
    targets = [(own_path.follow(facts) or Target(facts, facts.place("name")), own_words)]
    targets += [(target, words) for path, words in others if (target := path.follow(facts))]
    return [Pointer(target, words.render(facts, check.options) or "") for target, words in targets]


def _help(check: Check, case: CompiledCase, facts: Facts) -> str:
    """A finding's help, one step on each line. A line end in a user's name is escaped, so that it starts no step."""
    options, steps = check.options, []
    for when, template in case.output.help:
        if (not when or when(facts, options)) and (step := template.render(facts, options)):
            steps.append(step if template.is_list else step.replace("\n", "\\n"))
    return "\n".join(steps)


def _tables_concerned(rule: Rule, facts: Facts, owners: list[Facts]) -> tuple[str, ...]:
    """The tables that a finding is about. A verdict on a shared width concerns every table that has it."""
    sharing = facts.group if rule.spec.verdict and isinstance(facts, TieFacts) else []
    pointed_at = [owner.declared_table for owner in owners if owner.declared_table]
    return tuple(dict.fromkeys(table.name for table in pointed_at + sharing))


def _suppressible_at(pointers: list[Pointer], owners: list[Facts]) -> list[Span]:
    values = [pointer.target.span for pointer in pointers]
    declarations = [owner.declared.span for owner in owners if not isinstance(owner, ModelFacts)]
    return [*values, *filter(None, [values[0].origin]), *declarations]


def _table_of(facts: Facts) -> TableFacts | None:
    if isinstance(facts, TieFacts):
        return facts.neediest
    return facts.table if isinstance(facts, FeatureFacts) else facts if isinstance(facts, TableFacts) else None
