"""Config files as values, whether the code names the file or it has to be matched."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from embedlint.config.scalars import python_value
from embedlint.core.arithmetic import is_usable_number
from embedlint.python import agreed_values, config_index, matching
from embedlint.python.trace import Question
from embedlint.python.values import (
    Arguments,
    Class,
    ConfigPath,
    Entries,
    Items,
    Opaque,
    Site,
    Term,
    unknown,
    unseen_keywords,
)
from embedlint.syntax.tree import Mapping, Node, Scalar, Sequence, find, is_unknown

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter


def term_of(interp: Interpreter, node: Node, site: Site, on_tag: Callable[[Scalar], Term] | None = None) -> Term:
    """A new value for a tree, since the code may change it."""
    interp.steps -= 1
    if isinstance(node, Scalar) and node.tag and on_tag:
        return on_tag(node)
    if is_unknown(node) or interp.steps < 0:
        return unknown(site)
    if isinstance(node, Sequence):
        return Term(Items([term_of(interp, each, site, on_tag) for each in node.items]), node)
    if isinstance(node, Mapping):
        return Term(
            Entries({python_value(key): term_of(interp, each, site, on_tag) for key, each in node.entries()}), node
        )
    value = python_value(node)
    return Term(value, node) if value is None or isinstance(value, str) or is_usable_number(value) else unknown(site)


def load(
    interp: Interpreter, path: Term, file: str | None, suffixes: tuple[str, ...], site: Site, composed: bool = False
) -> Term:
    """What a loader returns for `path`, which names `file` of the project, if any."""
    if file and not (path.assumed and path.assumed not in interp.trace.premises):
        return _read(interp, file, site, composed).assuming(path.assumed)
    if path.known and path.value is not None and not path.assumed:  # a file that a step before training writes
        return unknown(site)
    key = (_position(site), _position(path.where) if isinstance(path.where, Site) else None)
    if answer := interp.answers.get(key):
        return _matched(interp, answer, interp.entry.path, site, composed)
    if file:  # a flag's default, which the files beside it are alternatives to
        interp.trace.questions.append(Question(key, partial(matching.alternatives, interp, file)))
        return _read(interp, file, site, composed).assuming(path.assumed)
    if path.known and path.value is not None and not _is_placeholder(interp, path):
        return unknown(site)
    config = ConfigPath({})
    interp.trace.questions.append(Question(key, partial(matching.for_loader, interp, config.asked, suffixes)))
    return Term(Opaque("config", site, config=config), site)


def _is_placeholder(interp: Interpreter, path: Term) -> bool:
    """Whether it is a flag's default that names a config which the project lacks, so that users pass another."""
    return path.assumed not in interp.trace.premises and "conf" in str(path.value).lower()


def passed_config(interp: Interpreter, name: str, site: Site) -> Term:
    """A config that reaches a class or function from a caller that was not found."""
    building = interp.place.building
    owner = building.of.node.name if building and building.of else interp.frame.name
    key = (owner, name)
    if (answer := interp.answers.get(key, interp.answers.get(owner))) is None:
        config = ConfigPath({}, has_caller=False)
        interp.trace.questions.append(Question(key, partial(matching.for_parameter, interp, config.asked, owner)))
        return Term(Opaque("parameter", site, name=name, config=config), site)
    term = _matched(interp, answer, owner, site, True) if answer else Term(Entries(exact=False), site)
    if isinstance(term.value, Entries):
        term.value.exact = False  # the caller may add to it
        term.value.fallback = partial(agreed_values.agreed_value, interp, answer.partition(matching.SECTION_MARK)[0])
    return term


def _position(site: Site) -> Hashable:
    return site.module.path, site.node.lineno, site.node.col_offset


def _matched(interp: Interpreter, answer: str, owner: str, site: Site, composed: bool) -> Term:
    file, _, section = answer.partition(matching.SECTION_MARK)
    if file.endswith(".py"):
        term = _config_object(interp, file, section, site)
    else:
        term = _read(interp, file, site, composed, section.split(".") if section else [])
    if file in matching.paired_files(interp, owner):
        return term
    clause = f"the program is run with {matching.shown_path(interp, file)}"
    interp.trace.premises.add(clause)
    return term._replace(assumed=clause)


def _config_object(interp: Interpreter, file: str, name: str, site: Site) -> Term:
    term = interp.importer.member(interp.importer.load(file), name) or unknown(site)
    if isinstance(term.value, Class):
        return interp.call(term, Arguments([], {}, more_keywords=unseen_keywords(frozenset())), site)
    return Term(replace(term.value), term.where) if isinstance(term.value, Entries) else term


def _read(interp: Interpreter, file: str, site: Site, composed: bool, section: list[str] | None = None) -> Term:
    """A config file, or one section of it, as a value. A file that cannot be read is noted in the trace."""
    node = find(config_index.tree_of(interp.store, file, composed, interp.trace.problems), *section or ())
    return term_of(interp, node, site) if node else unknown(site)
