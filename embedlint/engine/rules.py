"""Rule files, loaded and compiled."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from embedlint.core.errors import EmbedlintError
from embedlint.core.source import Problem, Source, Span, Unreadable
from embedlint.engine.expressions import (
    FLAG,
    NUMBER,
    BadExpression,
    Evaluator,
    KnownNames,
    compile_expression,
    compile_selector,
)
from embedlint.engine.facts import SCOPES, Facts
from embedlint.engine.places import FactPath
from embedlint.engine.templates import Template
from embedlint.project.store import Store
from embedlint.spec.located import duplicate_keys, locate, validate_tree
from embedlint.syntax import yaml
from embedlint.syntax.tree import Node

if TYPE_CHECKING:
    from embedlint.spec import rule_file

T = TypeVar("T")
Path = tuple[str | int, ...]
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_RULE_SUFFIXES = (".yaml", ".yml")


class CaseOutput(NamedTuple):
    """The parts of a case that make its finding. They are compiled only when it first fires."""

    message: Template
    labels: list[tuple[FactPath, Template]]  # each a place and its words; the first is the finding's own
    help: list[tuple[Evaluator | None, Template]]  # each a step, after the condition for giving it
    note_when: Evaluator | None
    quiet_when: Evaluator | None
    fix: tuple[str, Evaluator] | None  # `d` or `rows`, and its new value
    badness: Evaluator | None


class CompiledCase:
    """One way for a rule to fire, compiled."""

    def __init__(self, rule: Rule, index: int) -> None:
        self.rule = rule
        self.spec = rule.spec.cases[index]
        self.scope: str = self.spec.scope or rule.spec.scope
        self.severity: str = self.spec.severity or rule.spec.severity
        self.when = "true" if self.spec.when is None else self.spec.when
        self._path: Path = ("cases", index)
        self.known_names = rule.known_names(self.scope)

    @cached_property
    def condition(self) -> Evaluator:
        return self._expression(self.when, FLAG, *self._path, "when")

    @cached_property
    def guard(self) -> Evaluator | None:
        return self._optional(self.rule.spec.when, FLAG, "when")

    @cached_property
    def output(self) -> CaseOutput:
        spec, here = self.spec, self._path
        at, at_path = self._own_or_rules("at")
        labels = [(self._place(at, *at_path), self._template(spec.label, *here, "label"))]
        for other, words in spec.also.items():
            labels.append((self._place(other, *here, "also", other), self._template(words, *here, "also", other)))
        badness, badness_path = self._own_or_rules("badness")
        return CaseOutput(
            message=self._template(spec.message, *here, "message"),
            labels=labels,
            help=[*self._steps(spec.help, *here, "help"), *self._steps(self.rule.spec.help, "help")],
            note_when=self._optional(self.rule.spec.note_when, FLAG, "note-when"),
            quiet_when=self._optional(spec.quiet_when, FLAG, *here, "quiet-when"),
            fix=self._fix(),
            badness=self._optional(badness, NUMBER, *badness_path),
        )

    def is_quiet(self, facts: Facts, options: Mapping[str, float]) -> bool:
        return bool(self.output.quiet_when and self.output.quiet_when(facts, options))

    def _own_or_rules(self, key: str) -> tuple[Any, Path]:
        """A key that a case takes from its rule unless it has its own, and where that is written."""
        own = getattr(self.spec, key)
        return (getattr(self.rule.spec, key), (key,)) if own is None else (own, (*self._path, key))

    def _fix(self) -> tuple[str, Evaluator] | None:
        fix, path = self._own_or_rules("fix")
        if fix and self.scope == "model":
            raise self.rule.mistake(path, "A fix changes a table, so its scope cannot be `model`.")
        return next(((key, self._expression(text, NUMBER, *path, key)) for key, text in fix.items()), None)

    def _steps(
        self, help: str | list[str | rule_file.Sentence], *path: str | int
    ) -> Iterator[tuple[Evaluator | None, Template]]:
        for index, step in enumerate([help] if isinstance(help, str) else help):
            if isinstance(step, str):
                yield None, self._template(step, *path, index)
            else:
                when = self._expression(step.when, FLAG, *path, index, "when")
                yield when, self._template(step.text, *path, index, "text")

    def _place(self, text: str, *path: str | int) -> FactPath:
        return self._at(path, lambda: FactPath(text, self.known_names))

    def _expression(self, text: str, kind: str, *path: str | int) -> Evaluator:
        return self._at(path, lambda: compile_expression(text, self.known_names, kind)[0])

    def _optional(self, text: str | None, kind: str, *path: str | int) -> Evaluator | None:
        return None if text is None else self._expression(text, kind, *path)

    def _template(self, text: str, *path: str | int) -> Template:
        return self._at(path, lambda: Template(text, self.known_names))

    def _at(self, path: Path, build: Callable[[], T]) -> T:
        try:
            return build()
        except BadExpression as error:
            raise self.rule.mistake(path, str(error)) from None


class CaseGroup:
    """A rule's cases of one scope, which are tried in one pass over the subjects."""

    def __init__(self, cases: list[CompiledCase]) -> None:
        self.cases = cases
        guard, known_names = cases[0].rule.spec.when, cases[0].known_names
        self._guard = None if guard is None else cache(partial(compile_selector, [guard], known_names))
        self._selector = cache(partial(compile_selector, [case.when for case in cases], known_names))

    def fired(self, subjects: list[Facts], options: Mapping[str, float]) -> list[tuple[Facts, CompiledCase]]:
        """Each of one model's subjects of which a case is true, with the first such case."""
        if subjects and self._guard:
            subjects = [facts for facts, _ in self._guard(subjects[0].context.symbolic)(subjects, options)]
        if not subjects or not (chosen := self._selector(subjects[0].context.symbolic)(subjects, options)):
            return []
        return [(facts, self.cases[index]) for facts, index in chosen]


class RuleExample(NamedTuple):
    text: str
    file: str = "example.yaml"  # its name decides how the text is read
    evidence: Mapping[str, Any] = {}


class Rule:
    def __init__(self, path: str, store: Store, with_examples: bool = True) -> None:
        self.path = path
        self._tree = _parse(path, store, with_examples)
        spec, problems = validate_tree("RuleFile", self._tree)
        if problems:
            raise _mistakes(problems)
        self.spec: rule_file.RuleFile = spec
        self.name = self.spec.name or os.path.splitext(os.path.basename(path))[0]
        self.options = {option_name(name): default for name, default in self.spec.options.items()}
        self.lets = {option_name(name): text for name, text in self.spec.let.items()}

    @cached_property
    def cases(self) -> list[CompiledCase]:
        return [CompiledCase(self, index) for index in range(len(self.spec.cases))]

    @cached_property
    def cases_by_scope(self) -> dict[str, CaseGroup]:
        scopes = dict.fromkeys(case.scope for case in self.cases)
        return {scope: CaseGroup([case for case in self.cases if case.scope == scope]) for scope in scopes}

    def examples(self, kind: str) -> list[RuleExample]:
        """`kind` is `failing` or `passing`."""
        return [
            RuleExample(each) if isinstance(each, str) else RuleExample(each.model, each.file, each.evidence)
            for each in getattr(self.spec.examples, kind)
        ]

    def known_names(self, scope: str) -> KnownNames:
        return KnownNames(SCOPES[scope], self.options, self.lets)

    def verify(self) -> None:
        """Compiles every part now, so that a mistake cannot wait for the day that the rule fires."""
        if not self.spec.cases and not self.spec.raised_on:
            raise self.mistake((), "A rule needs `cases`.")
        if problems := duplicate_keys(self._tree):
            raise _mistakes(problems)
        scopes = {case.scope or self.spec.scope for case in self.spec.cases}
        for name, text in self.spec.let.items():
            errors = [error for scope in sorted(scopes) if (error := _fault_in(text, self.known_names(scope)))]
            if len(errors) == len(scopes):
                raise self.mistake(("let", name), errors[0])
        for case in self.cases:
            _ = case.guard, case.condition, case.output

    def place(self, path: Path) -> Span:
        return locate(self._tree, path)

    def mistake(self, path: Path, message: str) -> EmbedlintError:
        return _mistakes([Problem(self.place(path), message)])


def option_name(name: str) -> str:
    return name.lower().replace("-", "_")


@cache
def built_in_rules(with_examples: bool = True) -> dict[str, Rule]:
    """The examples are a third of the rules' text, and a check has no use for them."""
    in_wheel = os.path.join(_PACKAGE, "rules")
    folder = in_wheel if os.path.isdir(in_wheel) else os.path.join(os.path.dirname(_PACKAGE), "rules")
    return {rule.name: rule for rule in _rules_in(folder, Store(absolute=True), with_examples)}


def load_rules(folders: Iterable[str], store: Store) -> dict[str, Rule]:
    """The built-in rules, and those in `folders`."""
    rules = dict(built_in_rules(with_examples=False))
    for rule in (rule for folder in folders for rule in _rules_in(folder, store)):
        rule.verify()
        if rule.spec.raised_on:
            raise rule.mistake(("raised-on",), "`raised-on` is for built-in rules.")
        if rule.name in rules:
            raise rule.mistake(("name",), f"There is already a rule named `{rule.name}`.")
        rules[rule.name] = rule
    return rules


def _rules_in(folder: str, store: Store, with_examples: bool = True) -> list[Rule]:
    names = store.names_in(folder)
    if not names and (error := store.listing_error(folder)):
        raise EmbedlintError(f"cannot read the rule folder {folder}: {error}")
    paths = (os.path.join(folder, name) for name in names if name.lower().endswith(_RULE_SUFFIXES))
    return [Rule(path, store, with_examples) for path in paths]


def _parse(path: str, store: Store, with_examples: bool) -> Node:
    try:
        source = store.source(path)
        documents = yaml.parse(source if with_examples else Source(path, source.text.partition("\nexamples:")[0]))
    except OSError as error:
        raise EmbedlintError(f"cannot read {path}: {error.strerror}") from None
    except Unreadable as error:
        raise _mistakes([error.problem]) from None
    if len(documents) != 1:
        raise EmbedlintError(f"{path}:1:1: A rule file holds exactly one rule.")
    return documents[0]


def _fault_in(expression: str, known_names: KnownNames) -> str | None:
    try:
        compile_expression(expression, known_names)
    except BadExpression as error:
        return str(error)
    return None


def _mistakes(problems: list[Problem]) -> EmbedlintError:
    return EmbedlintError(*(f"{problem.span.address}: {problem.message}" for problem in problems))
