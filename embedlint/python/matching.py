"""Finding the config files that a program is run with, from the keys that it reads and from their names."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from embedlint.project.patterns import Patterns
from embedlint.project.settings_files import read_settings, settings_path
from embedlint.project.store import Store
from embedlint.python.config_index import (
    SUFFIXES,
    config_files,
    files_named,
    files_with_key,
    key_paths,
    keys_in,
    plain_stem,
)
from embedlint.python.mentions import plain_name
from embedlint.python.scanning import config_objects, mentions_word

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

Asked = dict[tuple[str, ...], bool]  # each path that the code reads, and whether it must be there
SECTION_MARK = "\0"  # in an answer, between a file and the keys of the section that is meant


def shown_path(interp: Interpreter, path: str) -> str:
    return os.path.relpath(path, interp.reach.root).replace(os.sep, "/")


def paired_files(interp: Interpreter, owner: str) -> list[str]:
    """The files that the setting `configs` gives a class, by its name, or a script, by its path."""
    settings = settings_path(interp.store, os.path.dirname(interp.entry.path))
    pairs = interp.store.search(_pairings, settings, interp.reach.root) if settings else {}
    return pairs.get(owner, [])


def _pairings(store: Store, settings: str, root: str) -> dict[str, list[str]]:
    folder, stated = os.path.dirname(settings), (store.search(read_settings, settings).table or {}).get("configs")
    found = {}
    for owner, listed in stated.items() if isinstance(stated, dict) else ():
        patterns = Patterns(folder, [listed] if isinstance(listed, str) else listed)
        is_script = owner.endswith((".py", ".ipynb"))
        files = [
            path for path in store.project_files(root) if path.endswith((*SUFFIXES, ".gin")) and patterns.match(path)
        ]
        found[store.spelled(os.path.join(folder, owner)) if is_script else owner] = files
    return found


def _scores(interp: Interpreter, asked: Asked, files: list[str], sections: bool) -> dict[str, int]:
    """How many of the paths each file has, at its top or in the section that has most."""
    wanted, scores = {".".join(path) for path in _leaves(asked)}, {}
    for file in files:
        present = set(interp.store.search(key_paths, file))
        above = sorted({path.rpartition(".")[0] for path in present if path.count(".") < 3}) if sections else [""]
        by_section = {each: sum(f"{each}.{path}".lstrip(".") in present for path in wanted) for each in above or [""]}
        section = max(by_section, key=by_section.__getitem__)
        scores[f"{file}{SECTION_MARK}{section}" if section else file] = by_section[section]
    return scores


def _leaves(asked: Asked) -> list[tuple[str, ...]]:
    inner = {path[:-1] for path in asked}
    return [path for path in asked if path not in inner]


def _best_files(
    interp: Interpreter, asked: Asked, suffixes: tuple[str, ...], share: float, sections: bool
) -> list[str]:
    """The files that have that share of the keys which must be there, and nearly as many keys as any other."""
    leaves = _leaves(asked)
    least = max(share * sum(asked[path] for path in leaves), min(2, len(leaves)), 1)
    mentions: dict[str, int] = {}
    for path in leaves:
        for file in interp.store.search(files_with_key, interp.reach.root, path[-1]):
            mentions[file] = mentions.get(file, 0) + 1
    files = nearest(
        interp, sorted(file for file, count in mentions.items() if count >= least and file.endswith(suffixes))
    )
    scores = _scores(interp, asked, files, sections)
    best = max(scores.values(), default=0)
    fitting = [answer for answer, score in scores.items() if score >= max(least, 0.6 * best)]
    return fitting if best > 1 or len(fitting) == 1 else []


def nearest(interp: Interpreter, files: list[str]) -> list[str]:
    """Of several subprojects, a script uses the configs of its own, and then those beside a config that it has."""
    for anchor in filter(None, (interp.entry.path, *interp.answers.values())):
        path = os.path.abspath(anchor.partition(SECTION_MARK)[0])
        closeness = {file: len(os.path.commonpath([path, os.path.abspath(file)])) for file in files}
        closest = max(closeness.values(), default=0)
        files = [file for file in files if closeness[file] == closest]
    return files


def for_loader(interp: Interpreter, asked: Asked, suffixes: tuple[str, ...]) -> list[str]:
    """The files that fit. A class that is followed by itself takes those that are named after it, if there are any."""
    if stated := paired_files(interp, interp.alone) or paired_files(interp, interp.entry.path):
        return stated
    named = [file for file in _named_after(interp, asked, interp.alone, sections=False) if file.endswith(suffixes)]
    return named or _not_of_other_classes(
        interp, _best_files(interp, asked, suffixes, 0.5, sections=False), interp.alone
    )


def only_file_named(interp: Interpreter, name: str) -> str | None:
    named = nearest(interp, interp.store.search(files_named, interp.reach.root, plain_name(name)))
    return named[0] if len(named) == 1 and not paired_files(interp, name) else None


def _named_after(interp: Interpreter, asked: Asked, name: str, sections: bool) -> list[str]:
    named = interp.store.search(files_named, interp.reach.root, plain_name(name))
    return [answer for answer, score in _scores(interp, asked, nearest(interp, named), sections).items() if score]


def _not_of_other_classes(interp: Interpreter, answers: list[str], owner: str) -> list[str]:
    others = interp.reach.plain_names if owner else ()
    return [answer for answer in answers if plain_stem(answer.partition(SECTION_MARK)[0]) not in others]


def alternatives(interp: Interpreter, default: str) -> list[str]:
    """The default file, and those beside it that have nearly the same keys."""
    if stated := paired_files(interp, interp.entry.path):
        return stated
    store, folder = interp.store, os.path.dirname(default)
    keys = set(store.search(keys_in, default))
    files = store.search(config_files, interp.reach.root, (os.path.splitext(default)[1],))
    beside = [file for file in files if os.path.dirname(file) == folder and file != default]
    similar = [
        file for file in beside if keys and len(keys.intersection(store.search(keys_in, file))) >= 0.8 * len(keys)
    ]
    return [default, *similar] if similar else []


def for_parameter(interp: Interpreter, asked: Asked, owner: str) -> list[str]:
    """The files that are named after the class, else those that fit well. With "", only agreed values are used."""
    if stated := paired_files(interp, owner):
        return stated
    if not asked:
        return []
    if named := _named_after(interp, asked, owner, sections=True) or _config_objects(interp, asked, owner):
        return named
    fitting = _best_files(interp, asked, SUFFIXES, 0.8, sections=True) if len(asked) > 2 else []
    return _not_of_other_classes(interp, fitting, owner) or [""]


def _config_objects(interp: Interpreter, asked: Asked, owner: str) -> list[str]:
    """The config classes and dicts in Python that are named after the class, else the only one that could be meant."""
    store, keys = interp.store, {path[0] for path in asked}
    objects = store.search(config_objects, interp.reach.root)
    named = [
        each for each in objects if plain_name(each[1]).replace("config", "") == plain_name(owner).removesuffix("model")
    ]
    beside = [each for each in objects if each[0] == interp.entry.path]
    likely = named or next((each for each in (beside, objects) if len(each) == 1), [])
    files = nearest(interp, sorted({path for path, _ in likely}))
    fitting = [path for path in files if sum(store.search(mentions_word, path, key) for key in keys) >= 0.7 * len(keys)]
    return [f"{path}{SECTION_MARK}{name}" for path, name in likely if path in fitting]
