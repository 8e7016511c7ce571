"""The files whose models could depend on some others, found without parsing any.

Only checking a file tells what its models depend on. With a cold cache that is slow, so this rules out what it can.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from embedlint.config.documents import PROTOTEXT_SUFFIXES
from embedlint.core.files import EVIDENCE_SUFFIX
from embedlint.project import discovery
from embedlint.project.settings_files import SETTINGS_FILES, read_settings, rule_folders, settings_path
from embedlint.project.store import Store
from embedlint.readers.formats import AFAR, CODE, CODE_SUFFIXES, NEARBY, reach_of
from embedlint.run.settings import require_valid_settings, settings_errors
from embedlint.run.unit import Outcome, is_unit

# With more named files than this, looking for each one's name costs more than it saves.
_MOST_NAMES_TO_LOOK_FOR = 8
_FOLDER_WIDE_FILES = (*SETTINGS_FILES, ".gitignore")


def possible_dependents(
    store: Store, changed: list[str], walked: list[str], checked: dict[str, Outcome], for_commit: bool
) -> list[str]:
    """The unchecked files whose models may depend on a `changed` file or on a file of a named folder.

    The users of a whole model are looked for only in the likely places, unless the check is `for_commit`.
    """
    paths = [*changed, *walked]
    units = [path for path in _files_around(store, paths) if path not in checked and is_unit(path)]
    if not units:
        return []
    units, governed = _with_valid_settings(store, units, changed)
    governed.update(path.removesuffix(EVIDENCE_SUFFIX) for path in changed)
    code, configs = [unit for unit in units if _is_code(unit)], [unit for unit in units if not _is_code(unit)]
    if (
        not for_commit
        and len(paths) <= _MOST_NAMES_TO_LOOK_FOR
        and all(_is_self_contained(path, checked) for path in paths)
    ):
        code = code if code and any(store.search(_is_mentioned, path) for path in paths) else []
        configs = _in_folders_above(configs, paths)
    possible = {*governed, *_entries(store, code), *_within_reach(store, configs, paths)}
    return [unit for unit in units if unit in possible]


def _with_valid_settings(store: Store, units: list[str], changed: list[str]) -> tuple[list[str], set[str]]:
    """The units that can be checked, and those of them whose settings, rules or `.gitignore` may have changed.

    Wrong settings stop the run only if they, or their rules, are among the changed files.
    """
    changed_folders = {os.path.dirname(path) or "." for path in changed}
    reconfigured = {os.path.dirname(path) for path in changed if os.path.basename(path) in _FOLDER_WIDE_FILES}
    valid, governed = list[str](), set[str]()
    for folder, own in _by_folder(units).items():
        settings = settings_path(store, folder)
        if settings in changed or not changed_folders.isdisjoint(rule_folders(store, settings)):
            require_valid_settings(store, folder)
            governed.update(own)
        elif any(discovery.is_within(folder, each) for each in reconfigured):
            governed.update(own)
        valid += [] if store.search(settings_errors, settings) else own
    return valid, governed


def _in_folders_above(configs: list[str], paths: list[str]) -> list[str]:
    above = {folder for path in paths for folder in _folders_above(path)}
    return [config for config in configs if os.path.dirname(config) in above]


def _within_reach(store: Store, configs: list[str], paths: list[str]) -> Iterator[str]:
    others = [path for path in paths if not _is_code(path)]
    has_json = any(path.lower().endswith(".json") for path in others)
    neighbourhood = {folder for path in others for folder in _folders_above(path)[:2]}
    for folder, own in _by_folder(configs).items():
        is_near = has_json or not neighbourhood.isdisjoint(_folders_above(own[0])[:2])
        needed = NEARBY if is_near else AFAR if others else CODE
        if others and _has_layouts(store, folder):  # a layout of the user's may find tables in any Hydra config
            yield from own
        else:
            yield from (config for config in own if store.search(reach_of, config) >= needed)


def _by_folder(paths: list[str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for path in paths:
        grouped.setdefault(os.path.dirname(path), []).append(path)
    return grouped


def _has_layouts(store: Store, folder: str) -> bool:
    settings = settings_path(store, folder)
    return settings is not None and "layouts" in (store.search(read_settings, settings).table or ())


def _entries(store: Store, code: list[str]) -> Iterator[str]:
    """The files of code that lead to a table."""
    for own in _by_folder(code).values():
        from embedlint.python.reach import Reach

        yield from store.memo(Reach, store.root_of(own[0])).entries.intersection(own)


def _is_code(path: str) -> bool:
    return path.lower().endswith(CODE_SUFFIXES)


def _files_around(store: Store, paths: list[str]) -> list[str]:
    """The files of the projects that the paths lie in. A project that holds another may use its files."""
    one_in_each_folder = {os.path.dirname(path): path for path in paths}.values()
    roots = set(map(store.root_of, one_in_each_folder))
    outer = store.root_of("file")
    if any(discovery.is_within(root, outer) and not _is_apart(store, root, outer) for root in roots):
        roots.add(outer)
    return sorted({path for root in roots for path in store.project_files(root)})


def _is_apart(store: Store, root: str, outer: str) -> bool:
    """Whether a root is an installed package, or a repository that merely lies under the current folder."""
    is_installed = not discovery.NOT_SOURCE.isdisjoint(os.path.relpath(root, outer).split(os.sep))
    return is_installed or (store.is_repository(root) and not store.is_repository(outer))


def _is_self_contained(path: str, checked: dict[str, Outcome]) -> bool:
    """Whether it is a whole model, which only code that names it, or a Hydra config above it, would also read."""
    outcome = checked.get(path, Outcome())
    return bool(outcome.tallies) and (outcome.is_native or path.lower().endswith(PROTOTEXT_SUFFIXES))


def _is_mentioned(store: Store, path: str) -> bool:
    """Whether any code or settings have the file's name, or a string that ends with its stem."""
    stem, suffix = (re.escape(os.fsencode(part)) for part in os.path.splitext(os.path.basename(path)))
    mention = re.compile(stem + rb"""(?:%b|\\?["'])""" % suffix)
    for other in _files_around(store, [path]):
        with suppress(OSError):
            if (_is_code(other) or os.path.basename(other) in SETTINGS_FILES) and mention.search(store.read(other)):
                return True
    return False


def _folders_above(path: str) -> list[str]:
    folders = [os.path.dirname(path)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
