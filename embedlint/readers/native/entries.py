"""One section's entries: their names, and their keys checked and converted."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from embedlint.core.model import UNKNOWN, Value
from embedlint.core.source import INVALID_INPUT, UNKNOWN_KEY, Problem, Span, shown
from embedlint.readers.native.keys import ALL_KEYS, FEATURE_KEYS, LENGTH_FIELDS, TABLE_KEYS, Key, Keys, plain_converters
from embedlint.readers.native.shapes import DENSE_TYPES, Member, flat_pairs, marks_section, members, written_keys
from embedlint.readers.values import items, located, parsed
from embedlint.spec.located import duplicate_key, plain
from embedlint.spec.validate import Invalid, validate_field
from embedlint.syntax.tree import MISSING, NULLS, Mapping, Node, Scalar, is_unknown, through

_NONE = frozenset({"none", "None", "NONE"})
_NO_VALUE = NULLS | _NONE | {MISSING}
_COMMON_FIELDS = frozenset({"name", "n", "k", "t", "table"})


class NativeEntry:
    """A feature or table as it is written, with its values converted."""

    __slots__ = ("broken", "is_table", "listed", "name", "name_span", "opaque", "problems", "span", "values")

    def __init__(self, name: Scalar, span: Span, is_table: bool) -> None:
        self.name = name.text
        self.name_span = name
        self.span = span
        self.is_table = is_table
        self.problems: list[Problem] = []
        self.values: dict[str, Value[Any]] = {}
        self.listed: list[Value[str]] = []  # the features that a table lists
        self.broken = False
        self.opaque = False  # none of its values can be read

    def report(self, problem: Problem) -> None:
        self.broken |= problem.kind == INVALID_INPUT
        table, feature = (self.name, None) if self.is_table else (None, self.name)
        self.problems.append(problem._replace(table=table, feature=feature, within=self.span))

    def read(self, body: Node) -> None:
        if not isinstance(body, Mapping) or body.tag:
            self.opaque = True
            if not is_unknown(body):
                example = "{d: 64}" if self.is_table else "{n: 1M, k: 10}"
                self.report(Problem(self.name_span, f"{shown(self.name)} needs a mapping, such as {example}."))
            return
        # Nearly every entry has only plain keys with plain values, which need none of the checks in `_read_closely`.
        # Skipping those takes a sixth off the check of a model with 10,000 tables.
        plain_keys, values = plain_converters(self.is_table), self.values
        pairs = body.entries()
        try:
            for key, node in pairs:
                field, convert = plain_keys[key.text]
                if type(node) is not Scalar or node.tag or node.text in _NO_VALUE or "$" in node.text:
                    break
                values[field] = located(convert(node.text), node)
        except (KeyError, ValueError):
            pass
        if len(values) < len(pairs) or not (self.is_table or _is_consistent(values)):
            values.clear()
            self._read_closely(body)

    def _read_closely(self, body: Mapping) -> None:
        keys = TABLE_KEYS if self.is_table else ALL_KEYS
        written: dict[str, Scalar] = {}
        previous: Node = body
        for key, node in body.entries() if self.is_table else flat_pairs(body):
            if not (known := keys.find(key.text)):
                self._read_stray_key(key, node, previous, keys)
            elif (first := written.get(known.field)) and not _overrides(body, key, first):
                self.report(duplicate_key(key, first))
            else:
                written[known.field] = key
                self._read_value(known, key, node)
            previous = node
        if not self.is_table:
            self._check_together(written)

    def _read_value(self, known: Key, key: Scalar, node: Node) -> None:
        field = known.field
        try:
            if field == "description":
                return
            if is_unknown(node):
                self.values[field] = Value(None, node)
            elif not isinstance(node, Scalar) or field == "features":
                validate_field(known.model, field, key.text, plain(node))
                self.listed = [parsed(item, str) for item in items(node)]
            elif not (known.optional and (node.is_null or (node.text in _NONE and field != "table"))):
                self.values[field] = located(validate_field(known.model, field, key.text, plain(node)), node)
        except Invalid as invalid:
            self.values[field] = Value(None, node)
            self.report(Problem(node if node.end > node.start else key, str(invalid)))

    def _read_stray_key(self, key: Scalar, node: Node, previous: Node, keys: Keys) -> None:
        if key.text[:1].isdigit() and key.source.text[previous.end : key.start].strip() in (",", ""):
            self._report_split_count(key, previous)
        elif key.text.lower().startswith("x-"):
            return
        elif FEATURE_KEYS.find(key.text):
            self._report_unknown(key, "It is a feature's key: move it to the feature that reads this table.")
        elif meant := keys.meant_by(key.text):
            self._report_mistyped(key, keys[meant], f"is not a key. Did you mean `{meant}`?")
        elif (joined := re.match(r"([\w-]+)(:|\s*=|\s+(?=\d))", key.text)) and (known := keys.find(joined[1])):
            fault = "needs a space after its colon." if joined[2] == ":" else f"needs a colon after `{joined[1]}`."
            self._report_mistyped(key, known, fault)
        elif marks_section(written_keys(node), "tables" if self.is_table else "features", strict=True):
            message = f"{shown(key.text)} looks like an entry but is inside {shown(self.name)}, so it is not checked."
            self.report(Problem(key, message, f"Indent it as far as {shown(self.name)}."))
        else:
            self._report_unknown(key, f"Delete it, or write it as {shown('x-' + key.text)} to keep it.")

    def _report_mistyped(self, key: Scalar, meant: Key, fault: str) -> None:
        self.values.setdefault(meant.field, Value(None, key))
        self.report(Problem(key, f"{shown(key.text)} {fault}"))

    def _report_split_count(self, key: Scalar, previous: Node) -> None:
        """Reports a count that a comma has split: in `{n: 1,500}` YAML sees `n: 1` and a key `500`."""
        for field, value in self.values.items():
            if value.span is previous:
                self.values[field] = Value(None, previous)
                if value.value is None:  # it was reported as a fault of its own, of which the comma is the cause
                    self.problems[:] = [problem for problem in self.problems if problem.span is not previous]
                message = "Inside { } a comma ends the value, so it splits this count in two."
                self.report(Problem(through(previous, key), message, "Quote it, or write it as 1_500_000 or 1.5M."))
                return
        if not self.broken:
            self._report_unknown(key, "Delete it.")

    def _report_unknown(self, key: Scalar, help: str) -> None:
        message = f"{shown(key.text)} is not a key of a {'table' if self.is_table else 'feature'}, so it has no effect."
        self.report(Problem(key, message, help, UNKNOWN_KEY))

    def _check_together(self, written: dict[str, Scalar]) -> None:
        if "d" not in self.values:
            for field, key in written.items():
                if field not in FEATURE_KEYS:
                    self._report_unknown(key, "It is a table's key: move it to the table, or give this feature a `d`.")
        if len(lengths := [f for f in LENGTH_FIELDS if f in self.values and f in written]) > 1:
            first, second = sorted((written[field] for field in lengths), key=lambda key: key.start)[:2]
            message = f"{shown(first.text)} and {shown(second.text)} both give the length of a lookup."
            self.report(Problem(second, message, "Keep one of them.", related=(first, "first given here")))
            self.values["k"] = UNKNOWN


def _is_consistent(feature: dict[str, Value[Any]]) -> bool:
    """Whether `_check_together` has nothing to report."""
    fields = feature.keys()
    return fields <= _COMMON_FIELDS or (
        ("d" in fields or fields <= FEATURE_KEYS.keys()) and len(fields & LENGTH_FIELDS) < 2
    )


def _overrides(body: Mapping, key: Scalar, first: Scalar) -> bool:
    """An entry's own key replaces a merged one in another letter case, as it does in the same case."""
    return first.text.lower() == key.text.lower() and not any(own is first for own, _ in body.pairs)


def read_entries(section: Node, is_table: bool, problems: list[Problem], dense: set[str]) -> list[NativeEntry]:
    """A section's entries. It adds their faults to `problems`, and the names of dense features to `dense`."""
    entries: dict[str, NativeEntry] = {}
    for name, member in _named_members(section, problems):
        entry = NativeEntry(name, member.span, is_table)
        entry.read(member.body)
        if (kind := entry.values.get("type")) and str(kind.value).lower() in DENSE_TYPES:
            dense.add(entry.name)
        elif first := entries.get(entry.name):
            problems.append(
                duplicate_key(name, first.name_span)._replace(message=f"{shown(name.text)} is a duplicate name.")
            )
            first.broken = True
        else:
            entries[entry.name] = entry
            problems += entry.problems
    return list(entries.values())


def _named_members(section: Node, problems: list[Problem]) -> Iterator[tuple[Scalar, Member]]:
    """A name that several groups use is told apart by its group, as in `user.id` and `item.id`."""
    if isinstance(section, Scalar) and not section.is_null:
        problems.append(Problem(section, "A section is a mapping by name, or a list of entries with `name`."))
    listed = list(members(section))
    uses = Counter(member.name.text for member in listed if member.groups and member.name)
    for member in listed:
        if not (name := member.name):
            problems.append(Problem(member.span, "This entry has no `name`.", "Each entry of a list needs one."))
        elif member.groups and uses[name.text] > 1:
            yield Scalar(name.source, name.start, name.end, ".".join((*member.groups, name.text))), member
        else:
            yield name, member
