"""Checks one file's models: runs the rules, applies suppression comments, and counts the tables."""

from collections import Counter
from collections.abc import Callable, Iterator

from embedlint.core.model import Model
from embedlint.core.provenance import sources_of
from embedlint.core.results import Finding, Location, ModelIdentity, Tally
from embedlint.core.source import INVALID_INPUT, UNKNOWN_KEY, Source, Span
from embedlint.engine.facts import ModelFacts
from embedlint.engine.judge import Judge, Raised, raise_problem
from embedlint.engine.policy import Policy
from embedlint.engine.reports import FINDINGS_ONLY, ReportDetail, report_tables
from embedlint.engine.shared_tables import with_other_features
from embedlint.engine.suppressions import Suppressions
from embedlint.syntax.comments import UNUSED_VALUES, Directive

# A model this large is usually a run's only one, so it is left to the garbage collector, which then never has to run.
_MANY_TABLES = 1000


def lint(
    models: list[Model],
    policy: Policy,
    directives: Callable[[Source], list[Directive]],
    detail: ReportDetail = FINDINGS_ONLY,
) -> tuple[list[Finding], list[Tally]]:
    suppressions = Suppressions(directives)
    findings: list[Finding] = []
    tallies, used = [], []
    for model, identity in zip(models, _identities(models), strict=True):
        groups, tally = _judge(model, identity, policy, detail)
        groups, used_suppressions = suppressions.apply(groups, model)
        findings += (_finding_of(group, identity) for group in groups)
        tallies.append(tally)
        used.append(used_suppressions | _used_value_comments(model, directives))
    # In a broken model a finding may be absent only because its table could not be read.
    is_broken = any(problem.kind == INVALID_INPUT for model in models for problem in model.problems)
    used_by_any = set[Span]().union(*used)
    for at, (model, tally) in enumerate(zip(models, tallies, strict=True)):
        unused = [] if is_broken else _unused_comments(model, used_by_any, suppressions, policy)
        findings += (_finding_of([each], tally.identity) for each in unused)
        if not model.native:  # a native model's file is its own
            places = tuple(each.finding.labels[0].location for each in unused)
            tallies[at] = tally._replace(
                used_comments=tuple(sorted(map(Location.of, used[at]))), unused_comments=places
            )
    return findings, tallies


def _judge(
    model: Model, identity: ModelIdentity, policy: Policy, detail: ReportDetail
) -> tuple[list[list[Raised]], Tally]:
    """A model's findings before suppression, each with those that it hides, and the count of its tables."""
    own_policy, context = policy.for_model(model)
    facts = ModelFacts(model.tables, context)
    judge = Judge(facts, own_policy)
    problems = (problem for problem in model.problems if problem.kind != UNUSED_VALUES)
    groups = [[each] for problem in problems for each in raise_problem(problem, policy)]
    groups += with_other_features(judge.raised, facts, own_policy)
    reports = report_tables(facts, judge.verdicts, detail.places) if detail.tables else []
    unresolved = [table for table in facts.tables if not table.resolved]
    sized_by_data = sum(table.sized_by_data for table in unresolved)
    tally = Tally(identity, len(facts.tables), len(unresolved), reports, sized_by_data, model.span.start)
    if detail.savings:
        tally = tally._replace(savings=facts.savings)
    if len(model.tables) < _MANY_TABLES:
        facts.break_cycles()
    return groups, tally


def _finding_of(group: list[Raised], owner: ModelIdentity) -> Finding:
    first, *others = (
        each.finding._replace(
            model=owner.name,
            home=owner.home,
            variant=owner.variant,
            concerns=tuple((owner, table) for table in each.tables),
        )
        for each in group
    )
    return first._replace(others=tuple(others)) if others else first


def _used_value_comments(model: Model, directives: Callable[[Source], list[Directive]]) -> set[Span]:
    present = {each.span for source in sources_of(model) for each in directives(source) if not each.is_suppression}
    return present - {problem.span for problem in model.problems if problem.kind == UNUSED_VALUES}


def _unused_comments(model: Model, used: set[Span], suppressions: Suppressions, policy: Policy) -> list[Raised]:
    """The findings about comments in the model's files that are not among the `used`."""
    problems = [
        *(each._replace(kind=UNKNOWN_KEY) for each in model.problems if each.kind == UNUSED_VALUES),
        *(each for source in sources_of(model) for each in suppressions.unused(source, used, policy)),
    ]
    raised = (each for problem in problems if problem.span not in used for each in raise_problem(problem, policy))
    return [each for each in raised if not suppressions.covering(each)]


def _identities(models: list[Model]) -> Iterator[ModelIdentity]:
    seen = Counter[tuple[str, str, str]]()
    for model in models:
        key = model.span.source.path, model.name, model.variant
        yield ModelIdentity(*key, seen[key])
        seen[key] += 1
