"""The unit of work and of caching: checking the models that start at one file."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from embedlint.config.documents import directives_in
from embedlint.core.errors import EmbedlintError
from embedlint.core.files import EVIDENCE_SUFFIX
from embedlint.core.model import Model
from embedlint.core.provenance import sources_of
from embedlint.core.results import Finding, Tally
from embedlint.core.source import PastLimit
from embedlint.project.graph import Key
from embedlint.project.parallel import for_each
from embedlint.project.store import Store
from embedlint.readers.formats import CODE_SUFFIXES, SUFFIXES, NoModel, read_file
from embedlint.run.settings import settings_for

if TYPE_CHECKING:
    from embedlint.python.reach import Reach

# Starting a process costs about as much as checking this many configs, or following this many files of code.
_UNITS_FOR_EACH_PROCESS, _ENTRIES_FOR_EACH_PROCESS = 40, 4


class Outcome(NamedTuple):
    """What checking the models that start at one file gave."""

    findings: tuple[Finding, ...] = ()
    tallies: tuple[Tally, ...] = ()  # one for each model
    unparsed: str = ""  # why a file with no model could not be parsed
    is_past_limit: bool = False  # it was too large or too deep to be searched for a model
    error: str = ""
    is_native: bool = False  # its models are in embedlint's own format


def check_units(store: Store, paths: Iterable[str]) -> dict[str, Outcome]:
    """Checks each file. Those whose outcome is not known from the previous graph are shared among processes."""
    keys = {path: unit_key(store, path) for path in paths}
    pending = [path for path, key in keys.items() if not store.reuse(key)]
    if len(pending) > 1:
        for wave in _waves(store, pending):
            _check_wave(store, [path for path in wave if not store.reuse(keys[path])])
    return {path: check_unit(store, path) for path in keys}


def check_unit(store: Store, path: str, insist: bool = False) -> Outcome:
    """Checks the models that start at a file. With `insist`, one that is too large to read is a finding."""
    return store.search(_check, path, insist)


def is_unit(path: str) -> bool:
    """Whether a model may start at a file that was not named."""
    return path.lower().endswith(SUFFIXES) and not path.endswith(EVIDENCE_SUFFIX)


def unit_key(store: Store, path: str) -> Key:
    return store.key_of(_check, path, False)


def files_of(model: Model) -> set[str]:
    """The files in which a model's tables and their values are written."""
    return {source.path for source in sources_of(model)}


def _waves(store: Store, paths: list[str]) -> list[list[str]]:
    """A module's check asks what its callers build. They go in an earlier wave, or each process would follow them."""
    waves: defaultdict[int, list[str]] = defaultdict(list)
    for path in paths:
        reach = _reach_of_entry(store, path)
        waves[reach.depths[path] if reach else 0].append(path)
    return [waves[depth] for depth in sorted(waves)]


def _check_wave(store: Store, paths: list[str]) -> None:
    entries = [path for path in paths if _reach_of_entry(store, path)]
    others = [path for path in paths if not _reach_of_entry(store, path)]
    # The first file of each kind runs the project-wide searches and the imports, which the workers then inherit.
    for path in (*entries[:1], *{os.path.splitext(path)[1]: path for path in reversed(others)}.values()):
        check_unit(store, path)
    # Scripts and notebooks take longest, and lie nearest to the root. Started last, they would leave processes idle.
    ordered = [*sorted(entries, key=lambda path: path.count(os.sep)), *others]
    are_slow = len(entries) >= 2 * _ENTRIES_FOR_EACH_PROCESS
    keys = [unit_key(store, path) for path in ordered]
    store.search_ahead(keys, _ENTRIES_FOR_EACH_PROCESS if are_slow else _UNITS_FOR_EACH_PROCESS)
    for_each(partial(check_unit, store), ordered)


def _reach_of_entry(store: Store, path: str) -> Reach | None:
    """What leads to tables in a file's project, if the file is code that does."""
    if not path.lower().endswith(CODE_SUFFIXES):
        return None
    from embedlint.python.reach import Reach

    reach = store.memo(Reach, store.root_of(path))
    return reach if path in reach.entries else None


def _check(store: Store, path: str, insist: bool) -> Outcome:
    """Checks one file, and turns whatever goes wrong into its outcome, so that the other files are still checked."""
    try:
        return _lint(store, path, _read(store, path))
    except NoModel as why:
        if why.cause is None:
            return Outcome()
        problem, is_past_limit = why.cause.problem, isinstance(why.cause, PastLimit)
        if insist and is_past_limit:
            return _lint(store, path, [Model(problem.span, problems=[problem])])
        return Outcome(unparsed=f"{problem.span.address}: {why.cause}", is_past_limit=is_past_limit)
    except OSError as error:
        return Outcome(error=f"cannot read {error.filename or path}: {error.strerror}")
    except EmbedlintError:
        raise
    except Exception as error:
        store.is_consistent = False  # it may be passing trouble, such as a lack of memory, so it is not cached
        return Outcome(error=f"{path} was not checked, because of a fault in embedlint: {error!r}")


def _read(store: Store, path: str) -> list[Model]:
    """The models that start at a file, with those that only a recorded run of it has shown."""
    recorded = []
    if store.is_file(path + EVIDENCE_SUFFIX) and store.is_file(path):
        from embedlint.evidence.attaching import recorded_models

        recorded = recorded_models(path, store)
    try:
        return read_file(path, store, settings_for(store, os.path.dirname(path)).layouts) + recorded
    except NoModel:
        if recorded:
            return recorded
        raise


def _lint(store: Store, path: str, models: list[Model]) -> Outcome:
    from embedlint.engine.lint import lint
    from embedlint.engine.reports import ReportDetail

    if any(store.is_file(each + EVIDENCE_SUFFIX) for model in models for each in _evidence_homes(model)):
        from embedlint.evidence.attaching import attach

        attach(models, store)
    settings = settings_for(store, os.path.dirname(path))
    # The tables of a model's variants are compared, so that equal ones count once.
    may_have_variants = path.lower().endswith(CODE_SUFFIXES) or any(model.variant for model in models)
    tables, places = store.options.get("tables") or may_have_variants, store.options.get("places", False)
    detail = ReportDetail(tables, places, store.options.get("savings", False))
    findings, tallies = lint(models, settings.policy, partial(directives_in, store), detail)
    ignored = {each: settings.rules_ignored_in(each) for each in {finding.path for finding in findings}}
    kept = (finding for finding in findings if finding.required or finding.rule not in ignored[finding.path])
    located = (
        tally._replace(files=tuple(sorted(files_of(model)))) for tally, model in zip(tallies, models, strict=True)
    )
    return Outcome(tuple(kept), tuple(located), is_native=all(model.native for model in models))


def _evidence_homes(model: Model) -> set[str]:
    """The files beside which a model's evidence may lie. Version 1 kept it beside the file that declares a table."""
    declaring = () if model.native else (table.name_span.source.path for table in model.tables)
    return {model.span.source.path, *declaring}
