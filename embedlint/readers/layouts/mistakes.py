"""Signs, in a file, that its layout is wrong. Each stops the run, or the verdict would change in silence."""

from collections.abc import Iterator

from embedlint.model import Value
from embedlint.readers.layouts.paths import Path, containers
from embedlint.readers.layouts.shape import SIZE_FIELDS, Shape
from embedlint.readers.layouts.tables import Entry, find_entries
from embedlint.readers.records.declared import Place
from embedlint.source import shown
from embedlint.spelling import did_you_mean, fold, is_typo
from embedlint.syntax.tree import Mapping, Node


def explain_typos(shape: Shape, entries: list[Entry]) -> None:
    """A key that no table has, where a table has one that is nearly it, or the top of the file has it."""
    marked = [entry for entry in entries if entry.is_marked]
    used = {path.steps[-1] for _, path in _paths(shape) if path.steps}
    for field, path in _paths(shape) if marked else ():
        has_default = any(isinstance(choice, Value) for choice in shape.choices.get(field, ()))
        if has_default or not path.steps or any(entry.get(path) for entry in marked):
            continue
        wanted, first = path.steps[-1], marked[0]
        keys = [key for key in _keys_beside(path, marked) if key not in used]
        if meant := next((key for key in keys if fold(key) == fold(wanted) or is_typo(wanted, key)), None):
            raise shape.mistake(f"{_absent(field, path, first)} Did you mean {shown(meant)}?")
        is_needed = field == "d" or len(path.steps) > 1
        if (
            is_needed
            and not path.from_top
            and first.get(top := path._replace(from_top=True))
            and not first.gives(field)
        ):
            raise shape.mistake(f"{_absent(field, path, first)} For the one outside the tables, write `{top}`.")


def explain_absence(shape: Shape, root: Node) -> None:
    """For a file that the layout's `files` names, and that has no table by any layout."""
    entries = find_entries(shape, root) if shape.files else []
    if not shape.files or any(entry.is_complete for entry in entries):
        return
    if marked := [entry for entry in entries if entry.is_marked]:
        field = "d" if not marked[0].gives("d") else next(each for each in SIZE_FIELDS if each in shape.choices)
        path = next(each for each in shape.choices[field] if isinstance(each, Path))
        keys = _keys_beside(path, marked)
        raise shape.mistake(f"{_absent(field, path, marked[0])} {did_you_mean(path.steps[-1], keys) if keys else ''}")
    trail = (root,) * (len(shape.tables) + 1)
    for place in containers(Place(root)):
        if isinstance(place.node, Mapping) and Entry(place, trail, shape).is_complete:
            found = f"{root.source.path} has no table there, but has one at {shown(place.path or '$')}."
            raise shape.mistake(f"{found} Set `tables` to that, or to the list or mapping that holds it.")


def _paths(shape: Shape) -> Iterator[tuple[str, Path]]:
    for field, choices in shape.choices.items():
        yield from ((field, choice) for choice in choices if isinstance(choice, Path))
    yield from (("only", path) for path in shape.only)
    yield from (("skip", path) for path in shape.skip)


def _keys_beside(path: Path, entries: list[Entry]) -> list[str]:
    holders = dict.fromkeys(entry.holder(path) for entry in entries)
    return list(dict.fromkeys(key.text for each in holders if isinstance(each, Mapping) for key, _ in each.entries()))


def _absent(field: str, path: Path, entry: Entry) -> str:
    where = entry.place.node.source.path if path.from_top else f"any table at {entry.place.node.address}"
    return f"{shown(str(path))}, given for `{field.replace('_', '-')}`, is not in {where}."
