"""Which models a run reports on: those that start at the named files or in the named folders, or depend on them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from embedlint.core.files import EVIDENCE_SUFFIX
from embedlint.core.results import Finding, Tally
from embedlint.project import discovery, graph
from embedlint.project.settings_files import rule_folders, settings_path
from embedlint.project.store import Store
from embedlint.run.candidates import possible_dependents
from embedlint.run.settings import require_valid_settings
from embedlint.run.unit import Outcome, check_unit, check_units, is_unit, unit_key


class Targets(NamedTuple):
    named: list[str]  # files
    walked: list[str]  # the files of named folders at which a model may start
    errors: list[str]


class Scope(NamedTuple):
    outcomes: dict[str, Outcome]  # by the file that the models start at; only the models that are in scope
    unused: list[str]  # named files that hold no model, and on which none depends
    others: dict[str, Outcome]  # whole outcomes of the files that were checked to learn what they depend on


def find_targets(store: Store, paths: Iterable[str]) -> Targets:
    named, walked, errors = dict[str, None](), dict[str, None](), list[str]()
    for path in map(store.spelled, paths):
        is_folder = store.disk.is_folder(path)
        if store.options.get("force_exclude") and discovery.is_excluded(store, path, is_folder):
            continue
        if is_folder:
            require_valid_settings(store, path)
            listing = store.search(discovery.walk, path, None)
            walked.update((each, None) for each in listing.files if is_unit(each))
            errors += listing.errors
        else:
            named[path] = None
    return Targets([*named], [path for path in walked if path not in named], errors)


def check_scope(store: Store, targets: Targets, committed: Collection[str] = ()) -> Scope:
    """Checks the targets and their dependents. Those that only depend on a `committed` file stay in `others`."""
    for folder in sorted({os.path.dirname(path) for path in (*targets.named, *targets.walked)}):
        require_valid_settings(store, folder)
    outcomes = check_units(store, [*(path for path in targets.named if _may_hold_models(store, path)), *targets.walked])
    if not store.options.get("skip_unrecognized"):
        too_large = [path for path in targets.named if path in outcomes and outcomes[path].is_past_limit]
        outcomes |= {path: check_unit(store, path, insist=True) for path in too_large}
    changed = sorted({*targets.named, *committed})
    others = check_units(store, possible_dependents(store, changed, targets.walked, outcomes, bool(committed)))
    dependents, used = _dependents(store, targets, committed, outcomes, others)
    unused = [path for path in targets.named if path not in used and not outcomes.get(path, Outcome()).error]
    return Scope(outcomes | dependents, unused, others)


def files_read(store: Store, unit: str) -> list[str]:
    """The files that checking a unit read. Rule files are left out, since they are no part of a model."""
    rules = rule_folders(store, settings_path(store, os.path.dirname(unit)))
    read = store.inputs_of(unit_key(store, unit))
    return [path for path in read if path == unit or (os.path.dirname(path) or ".") not in rules]


def only_models(outcome: Outcome, tallies: Collection[Tally]) -> Outcome:
    """The part of an outcome that is about some of its models."""
    identities = {tally.identity[:3] for tally in tallies}
    paths = {path for tally in tallies for path in tally.files}

    def is_kept(finding: Finding) -> bool:
        return (finding.home, finding.model, finding.variant) in identities if finding.home else finding.path in paths

    if len(tallies) == len(outcome.tallies):
        return outcome
    return outcome._replace(findings=tuple(filter(is_kept, outcome.findings)), tallies=tuple(tallies))


def _may_hold_models(store: Store, path: str) -> bool:
    """Whether to read a named file for models. Any is read as YAML, unless it is known to be part of something else."""
    is_part = path.lower().endswith((".toml", ".gin", EVIDENCE_SUFFIX)) or os.path.basename(path) == ".gitignore"
    return not is_part or not store.is_file(path)  # reading a missing file gives the error


def _dependents(
    store: Store, targets: Targets, committed: Collection[str], outcomes: dict[str, Outcome], others: dict[str, Outcome]
) -> tuple[dict[str, Outcome], set[str]]:
    """The models of `others` that depend on the targets, and the named files that some model depends on.

    A file in which tables or their values are written belongs to those models alone, though a script that builds many
    models reads it for all of them. Any other file, such as settings or a helper module, belongs to all that read it.
    """
    named = set(targets.named)
    wanted = {*(path.removesuffix(EVIDENCE_SUFFIX) for path in named), *targets.walked}
    with_models = {unit: outcome for unit, outcome in (outcomes | others).items() if outcome.tallies}
    used = _with_model_text(named, with_models)
    unclaimed = named.difference(used, committed)
    dependents = {}
    for unit, outcome in with_models.items():
        incidental = unclaimed.intersection(_direct_inputs(store, unit)) if unclaimed else unclaimed
        used |= incidental
        tallies = [tally for tally in outcome.tallies if incidental or not wanted.isdisjoint(tally.files)]
        if tallies and unit in others:
            dependents[unit] = only_models(outcome, tallies)
    return dependents, used


def _with_model_text(named: set[str], outcomes: dict[str, Outcome]) -> set[str]:
    """The named files at which a model starts or in which it is written, and the evidence files of the latter."""
    written_in = {path for outcome in outcomes.values() for tally in outcome.tallies for path in tally.files}
    return {path for path in named if path in outcomes or path.removesuffix(EVIDENCE_SUFFIX) in written_in}


def _direct_inputs(store: Store, unit: str) -> list[str]:
    settings = settings_path(store, os.path.dirname(unit))
    return [*store.inputs_of(unit_key(store, unit), (graph.READ, graph.IS_FILE)), *([settings] if settings else [])]
