"""Following a file: first as a script, then each class and function in it that nothing was seen to use."""

from __future__ import annotations

import ast
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from copy import copy
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from embedlint.config import hydra
from embedlint.core.source import Problem, Span, Unreadable
from embedlint.project.store import Store
from embedlint.python import attributes, configs, fields, matching, parameters, relevance, targets
from embedlint.python.catalogs import kinds
from embedlint.python.effects import apply_escaped_effects
from embedlint.python.exercising import exercise
from embedlint.python.heap import Junction
from embedlint.python.interpreter import Interpreter
from embedlint.python.mentions import SUFFIXES
from embedlint.python.modules import Module, load_module
from embedlint.python.outline import ANY_KEYWORD, passed_to
from embedlint.python.reach import Reach
from embedlint.python.trace import Mark, Question, Trace
from embedlint.python.values import Arguments, Built, Class, Function, Partial, Site, Term, unseen_keywords

MAX_PASSES = 100  # of one script, class or function, with different configs
_MAX_STEPS_OF_PASSES = 1_000_000
_RECURSION_LIMIT = 5000  # a followed call takes some tens of Python's own frames
Answers = Mapping[Hashable, str]


class Run(NamedTuple):
    """One way in which the code builds tables."""

    trace: Trace
    answers: Answers
    modules: list[Module]  # all that it read, the entry first
    problems: list[Problem]  # in the config files that it loaded
    steps: int

    @property
    def tables(self) -> list[Built]:
        built = self.trace.built[self.trace.first_new :]
        return [each for each in built if each.constructor.kind in kinds.TABLE_KINDS]


def trace_file(store: Store, path: str) -> list[Run]:
    """The runs that start at a file. Call it through `store.memo`.

    Raises OSError, Unreadable, or RecursionError for very deep nesting.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    return _FileTracer(store, store.memo(load_module, path)).runs()


def trace_config(store: Store, path: str) -> list[Run]:
    """Builds the targets in a config that lead to a table, unless a script does. Call it through `store.memo`."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    source, reach, runs = store.source(path), store.memo(Reach, store.root_of(path)), []
    entry = Module(source, source, lambda start, end: Span(source, 0, 0))
    site = Site(entry, ast.Name("the config", lineno=1, col_offset=0, end_lineno=1, end_col_offset=0))
    for name, node in targets.outermost(hydra.compose(store, path), reach.own_names):
        if not any(targets.target_id(name) in store.search(used_by, script) for script in reach.instantiating):
            interp = Interpreter(store, reach, entry, {})
            # A script that was not seen to build this config may still do so, with arguments of its own.
            further = Arguments([], {}, more_keywords=unseen_keywords() if reach.instantiating else None)
            built = targets.instantiate(interp, configs.term_of(interp, node, site), further, site)
            if isinstance(built.value, Partial):
                interp.call(built, parameters.no_caller(), site)
            runs.append(_finish(interp, Mark()))
    return runs


def used_by(store: Store, path: str) -> dict[str, bool]:
    """A search: the classes, functions and config targets that a file's runs use, and whether they gave the widths."""
    try:
        runs = store.memo(trace_file if path.lower().endswith(SUFFIXES) else trace_config, path)
    except (OSError, RecursionError, Unreadable):
        return {}
    names = store.memo(Reach, store.root_of(path)).names
    used: dict[str, bool] = {}
    for run in runs:
        used |= dict.fromkeys(run.trace.instantiated, True)
        for node, is_sized in _uses(run).items():
            if getattr(node, "name", "") in names and not getattr(node, "col_offset", 0):
                key = _definition_id(run.trace.entered[node], node)
                used[key] = used.get(key, False) or is_sized
    return dict(sorted(used.items()))


def _uses(run: Run) -> dict[ast.AST, bool]:
    """Each class and function that the run entered, and whether the widths of its own tables are known."""
    builders = (each.place.building for each in run.tables if not each["d"].known)
    unsized = {builder.of.node for builder in builders if builder and builder.of}
    return {node: node not in unsized for node in run.trace.entered}


def _is_sized_by_config(run: Run) -> bool:
    return bool(run.answers) and any(built["d"].known for built in run.tables)


def _definition_id(module: Module, node: ast.AST) -> str:
    return f"{module.path}:{getattr(node, 'name', 'lambda')}"


def _finish(interp: Interpreter, mark: Mark, spent_before: int = 0) -> Run:
    exercise(interp, mark)
    trace = interp.trace
    run = Run(trace.since(mark), interp.answers, interp.importer.parsed, trace.problems, interp.spent - spent_before)
    trace.questions, trace.problems, trace.entered = [], [], {}
    return run


def _explore(follow: Callable[[Answers], Run]) -> list[Run]:
    """A run for each config that the code may be given. Where the passes run out, the sizes stay unknown."""
    runs, pending = [], [follow({})]
    passes_left = min(MAX_PASSES, _MAX_STEPS_OF_PASSES // max(pending[0].steps, 1))
    while pending:
        run = pending.pop()
        question = _first_open_question(run) if passes_left > 0 else None
        if question is None:
            runs.append(run)
            continue
        key, answers = question
        chosen = [follow({**run.answers, key: answers[0]})]
        if _shapes(chosen[0]) == _shapes(run) and _assumptions(chosen[0]) == _assumptions(run):
            answers = answers[:1]  # this config has no bearing on the tables
        chosen += [follow({**run.answers, key: answer}) for answer in answers[1:passes_left]]
        passes_left -= len(chosen)
        if len(chosen) < len(answers):  # it stands for the configs that were not tried
            runs.append(run)
        pending += reversed(chosen)
    return runs


def _first_open_question(run: Run) -> tuple[Hashable, list[str]] | None:
    questions = run.trace.questions if run.tables or run.trace.has_unknown_target else []
    unanswered = ((each.key, each.answers()) for each in questions if each.key not in run.answers)
    return next(((key, answers) for key, answers in unanswered if answers), None)


def _shapes(run: Run) -> list[tuple[Any, ...]]:
    return [(built.call, *(size.value if size.known else None for size in _sizes(built))) for built in run.tables]


def _sizes(built: Built) -> tuple[Term, Term]:
    return built["rows"], built["d"]


def _assumptions(run: Run) -> set[str | None]:
    return {size.assumed for built in run.tables for size in _sizes(built)}


class _FileTracer:
    """Follows one file as a script, and then each of its classes and functions that has no known caller."""

    def __init__(self, store: Store, module: Module) -> None:
        self.store, self.module = store, module
        self.reach = store.memo(Reach, store.root_of(module.path))
        self._used: dict[ast.AST, bool] = {}  # by this file's runs, and whether they gave the widths
        self._open_questions: list[Question] = []  # of the script
        self._escaped: set[Function] = set()
        self._after_script = Interpreter(store, self.reach, module, {})

    def runs(self) -> list[Run]:
        runs = self._kept(_explore(self._follow_script))
        interp = self._after_script
        for code in self._definitions(interp):
            is_sized = self._how_used(code) if relevance.leads_to_table(interp, code) else True
            if not is_sized:
                self._give_up_shared_state(interp, code)
                alone = self._with_own_config(interp, code) or _explore(partial(self._follow_alone, interp, code))
                # Where its callers hide the widths, a config that is matched to it may still give them.
                runs += self._kept(run for run in alone if is_sized is None or _is_sized_by_config(run))
        return runs

    def _with_own_config(self, interp: Interpreter, code: Class | Function) -> list[Run]:
        """Trying the file that is named after a class at once spares the pass that learns which keys it reads."""
        interp.answers = {}
        file = matching.only_file_named(interp, code.name)
        run = self._follow_alone(interp, code, {code.name: file}) if file and not self._open_questions else None
        widths = [built["d"] for built in run.tables] if run and not run.trace.questions else []
        return [run] if run and widths and all(width.known for width in widths) else []

    def _kept(self, runs: Iterable[Run]) -> list[Run]:
        kept = list(runs)
        for node, is_sized in (use for run in kept for use in _uses(run).items()):
            self._used[node] = self._used.get(node, False) or is_sized
        return kept

    def _follow_script(self, answers: Answers) -> Run:
        interp = self._after_script = Interpreter(self.store, self.reach, self.module, answers)
        interp.importer.follow(self.module, "__main__", as_import=False)
        run = _finish(interp, Mark())
        self._open_questions = [each for each in run.trace.questions if each.key not in answers]
        return run

    def _definitions(self, interp: Interpreter) -> Iterator[Class | Function]:
        """The file's classes and functions, and then those that following them defines."""
        defined, done, seen = interp.trace.defined, 0, set[ast.AST]()
        while done < len(defined):
            batch = {code.node: code for code in defined[done:] if code.node not in seen}
            done = len(defined)
            seen.update(batch)
            yield from _callers_first(self.module, list(batch.values()))

    def _how_used(self, code: Class | Function) -> bool | None:
        """True if something uses it and gives its widths, False if it is used without them, and None if unused."""
        verdict = self._used.get(code.node)
        if verdict or "." in code.name:
            return verdict
        # A script that instantiates configs is asked about by those, so it must not ask about them in turn.
        by_config = self.reach.configs if self.module.path not in self.reach.instantiating else {}
        scripts = self.reach.entries_above(self.module.path)
        for path in chain(scripts, self.reach.instantiating if by_config else (), by_config):
            verdict = self.store.search(used_by, path).get(_definition_id(self.module, code.node), verdict)
            if verdict:
                break
        return verdict

    def _give_up_shared_state(self, interp: Interpreter, code: Class | Function) -> None:
        """An unknown caller may have called any of the module's other functions first."""
        others = {each for each in interp.trace.defined if isinstance(each, Function) and each is not code}
        interp.heap.escape(map(Term, others - self._escaped), "no other function changes it")
        self._escaped |= others
        apply_escaped_effects(interp)

    def _follow_alone(self, interp: Interpreter, code: Class | Function, answers: Answers) -> Run:
        """Follows it from the state in which the script left the module, and then restores that state."""
        if any(each.key in answers for each in self._open_questions):  # the module itself loads that config
            interp = Interpreter(self.store, self.reach, self.module, answers)
            interp.importer.follow(self.module, "__main__", as_import=False)
            code = next((each for each in interp.trace.defined if each.node is code.node), code)
        else:
            interp.trace.questions += self._open_questions
        interp.alone = code.name
        interp.answers, mark, site = answers, interp.trace.mark(), Site(self.module, code.node)
        interp.renew_steps()
        spent = interp.spent
        apart = Junction(interp.heap)
        apart.start_arm()
        with interp.within(libraries={kind: copy(state) for kind, state in interp.libraries.items()}):
            interp.call(Term(code, site), parameters.no_caller(self._overridden(code)), site)
            run = _finish(interp, mark, spent)
        apart.abandon()
        interp.trace.take_back(mark)
        return run

    def _overridden(self, code: Class | Function) -> frozenset[str]:
        """The parameters that some call passes, though that call was not followed. Their defaults mean nothing."""
        paths = (self.module.path, *self.reach.entries_above(self.module.path))
        calls = [self.store.search(passed_to, path, code.name) for path in paths]
        positional, keywords = max(count for count, _ in calls), [name for _, named in calls for name in named]
        initializer = attributes.look_up(code.order, "__init__") if isinstance(code, Class) else Term(code)
        if initializer and isinstance(initializer.value, Function):
            names = parameters.parameter_names(initializer.value)
            names = names[1:] if isinstance(code, Class) else names  # without `self`
        else:
            names = list(fields.fields_of(code)) if isinstance(code, Class) else []
        may_pass_any = ANY_KEYWORD in keywords or code.name in self.reach.library_names
        return frozenset(names if may_pass_any else [*names[:positional], *keywords])


def _callers_first(module: Module, defined: list[Class | Function]) -> list[Class | Function]:
    """Those that no other one mentions come first, so that the others are followed with real arguments."""
    mentions = Counter(word for code in defined for word in module.words_in(code.node) - {code.name})
    return sorted(defined, key=lambda code: (1, -code.node.lineno) if code.name in mentions else (0, 0))
