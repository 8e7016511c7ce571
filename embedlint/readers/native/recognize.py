"""Finding native models, at any depth, without mistaking other YAML for one."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from embedlint.core.source import Problem, shown
from embedlint.core.spelling import fold, is_typo
from embedlint.readers.native.shapes import is_sized, marks_section, members, written_keys
from embedlint.spec.located import duplicate_key
from embedlint.spec.validate import compiled
from embedlint.syntax.tree import Mapping, Node, Pair, Scalar, children, find

SECTIONS = {spelling: section for section, names in compiled()["sections"].items() for spelling in names}
_SETTINGS = "embedlint"
_FOLDED_SECTIONS = {fold(spelling): section for spelling, section in SECTIONS.items()} | {_SETTINGS: _SETTINGS}
_OWN_OUTPUTS = (("summary", "unresolved"), ("unmatched_tables",), ("unsized_tables",))  # of report, inspect and diff


class Sections(NamedTuple):
    """One model's part of a file."""

    parent: Mapping
    pairs: dict[str, Pair]  # features and tables
    settings: Node | None
    problems: list[Problem]


def find_sections(root: Node) -> Iterator[Sections]:
    seen: set[tuple[Node, ...]] = set()
    is_own_output = any(find(root, *path) for path in _OWN_OUTPUTS)
    stack: list[tuple[Node, tuple[Mapping, ...]]] = [] if is_own_output else [(root, ())]
    while stack:
        node, above = stack.pop()
        taken: list[Node] = []
        if isinstance(node, Mapping):
            above = (node, *above)
            if sections := _sections_of(above):
                taken = [value for _, value in sections.pairs.values()]
                if tuple(taken) not in seen:  # an alias of a whole model is that same model
                    seen.add(tuple(taken))
                    yield sections
        stack += [(child, above) for child in children(node) if type(child) is not Scalar and child not in taken][::-1]


def _sections_of(mappings: tuple[Mapping, ...]) -> Sections | None:
    """The model in the first of `mappings`, which are nested in one another from the inside out."""
    parent = mappings[0]
    found = [(*named, pair) for pair in parent.entries() if (named := section_named(pair[0].text))[0]]
    if not any(section != _SETTINGS and _is_ours(pair, str(section), mappings) for section, _, pair in found):
        return None
    pairs: dict[str, Pair] = {}
    problems: list[Problem] = []
    for section, meant, (key, value) in sorted(found, key=lambda item: item[1] is not None):
        first = pairs.get(str(section))
        if meant and (first or not (section == _SETTINGS or any(is_sized(each.body) for each in members(value)))):
            continue  # only a look-alike among the larger config's keys
        if meant:
            problems.append(Problem(key, f"{shown(key.text)} is not a section. Did you mean `{meant}`?"))
        if first:
            problems.append(duplicate_key(key, first[0]))
        else:
            pairs[str(section)] = (key, value)
    own_settings = pairs.pop(_SETTINGS, (None, None))[1]
    problems += filter(None, (_dedented(pair, section, mappings) for section, pair in pairs.items()))
    return Sections(parent, pairs, _with_outer_settings(own_settings, mappings), problems)


def _is_ours(pair: Pair, section: str, mappings: tuple[Mapping, ...]) -> bool:
    if any(marks_section(written_keys(each.body), section, strict=each.is_nested) for each in members(pair[1])):
        return True
    return _dedented(pair, section, mappings) is not None


def _dedented(pair: Pair, section: str, mappings: tuple[Mapping, ...]) -> Problem | None:
    """The problem if an entry is indented too little for its section, or its keys too little for their entry."""
    key, body = pair
    if isinstance(body, Mapping) and (bare := _bare_name_above_keys(body, section)):
        message = f"The keys below {shown(bare.text)} are not indented under it, so it has no sizes."
        return Problem(bare, message, "Indent them further than the name.")
    following = next((each for mapping in mappings for each in mapping.pairs if each[0].start > key.start), None)
    if not following or not _belongs_in(following, section, body):
        return None
    name = following[0]
    message = f"{shown(name.text)} looks like an entry of {shown(key.text)} but is outside it, so it is not checked."
    return Problem(name, message, f"Indent it under {shown(key.text)}. If it is no entry, start its name with `x-`.")


def _belongs_in(pair: Pair, section: str, section_body: Node) -> bool:
    """Whether the pair that follows a section was meant to be one of its entries."""
    name = pair[0].text
    if section_named(name)[0] or name.startswith(("x-", "_", ".")):
        return False
    keys = written_keys(pair[1])
    if not marks_section(keys, section, strict=section == "features"):
        return False
    # `encoder: {vocab_size: 9, dim: 4}` may well be another part of a larger config.
    is_empty = isinstance(section_body, Scalar) and section_body.is_null
    is_like_the_others = any(written_keys(each.body).keys() == keys.keys() for each in members(section_body))
    has_short_keys = section == "features" and "n" in keys and not keys.keys().isdisjoint({"d", "k", "table"})
    return is_empty or is_like_the_others or has_short_keys


def _bare_name_above_keys(section_body: Mapping, section: str) -> Scalar | None:
    bare = next((name for name, value in section_body.pairs if value.start == value.end), None)
    if not bare:
        return None
    loose = {name.text: value.text for name, value in section_body.pairs if isinstance(value, Scalar)}
    return bare if marks_section(loose, section, strict=True) else None


def _with_outer_settings(settings: Node | None, mappings: tuple[Mapping, ...]) -> Node | None:
    """Merges in the `embedlint:` mappings above a model, which apply to it too. The nearest one wins."""
    for mapping in mappings[1:]:
        outer = next((value for key, value in mapping.entries() if fold(key.text) == _SETTINGS), None)
        if not isinstance(outer, Mapping) or outer.start <= mappings[0].start < outer.end:
            continue
        if isinstance(settings, Mapping):
            nearer, settings = settings, Mapping(settings.source, settings.start, settings.end, settings.pairs)
            settings.merges, settings.tag = (*nearer.merges, outer), nearer.tag
        elif settings is None or (isinstance(settings, Scalar) and settings.is_null):
            settings = outer
    return settings


@lru_cache(maxsize=4096)
def section_named(key: str) -> tuple[str | None, str | None]:
    """The section, and the spelling that was meant if `key` is a typo."""
    if section := _FOLDED_SECTIONS.get(fold(key)):
        return section, None
    meant = next((name for name in (*SECTIONS, _SETTINGS) if is_typo(key, name)), None)
    return (_FOLDED_SECTIONS[fold(meant)], meant) if meant else (None, None)
