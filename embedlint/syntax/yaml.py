"""YAML and JSON to located trees.

They are built from libyaml's events, since composing can overflow the C stack and loading runs tags.
"""

import json
import re
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

import yaml

from embedlint.core.source import PastLimit, Source, Span, Unreadable, shown
from embedlint.syntax.tree import (
    MAX_DEPTH,
    MAX_NODES,
    TOO_DEEP,
    Mapping,
    Node,
    Pair,
    Scalar,
    Sequence,
    children,
    used_at,
)

_STANDARD_TAGS = {"!"} | {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")}
_EVENTS_BETWEEN_CHECKS = 1024
_STRING_TAG = "tag:yaml.org,2002:str"
_PROPERTIES = r"(?:[&!][^\s,\]}]*(?:\s+#.*)*\s*)*"
# What JSON allows in a string and libyaml does not. Each is swapped for as many harmless characters.
_JSON_ONLY = r"\\u[dD][89a-fA-F]|[\x7f-\x9f\u2028\u2029\ufffe\uffff]"
_UP_TO_A_JSON_COMMENT = r'(?:[^"/#]++|"(?:[^"\\]++|\\.)*+"|#.*+|/(?![/*]))*+(?=/)'


def parse(source: Source) -> list[Node]:
    """One tree for each document. Raises Unreadable."""
    text = source.text
    masked = 0
    # YAML would take the comment for part of a key.
    if source.suffix == ".json" and "/" in text and (before := re.match(_UP_TO_A_JSON_COMMENT, text)):
        raise Unreadable(Span(source, before.end(), before.end() + 2), "This is not valid JSON, which has no comments.")
    if source.suffix == ".json" and ("\\u" in text or not text.isascii()):
        text, masked = re.subn(_JSON_ONLY, lambda found: "\\u00" if len(found[0]) > 1 else "?", text)
    builder = _TreeBuilder(source, unmask=masked > 0)
    try:
        return builder.build(yaml.CBaseLoader(text.encode(errors="replace")))
    except yaml.MarkedYAMLError as error:
        from embedlint.syntax.yaml_errors import syntax_error

        unreadable = syntax_error(source, error)
        too_deep = "nesting" in str(error.problem)  # libyaml reads ahead, and may meet its own, higher limit first
        raise (PastLimit(unreadable.problem.span, TOO_DEEP) if too_deep else unreadable) from None
    except yaml.reader.ReaderError as error:
        at = len(text.encode(errors="replace")[: error.position].decode(errors="ignore"))
        raise Unreadable(Span(source, at, at + 1), "A control character is not allowed here.", "Delete it.") from None


class _Anchored(NamedTuple):
    node: Node
    size: int  # in nodes, with its aliases expanded
    height: int  # in levels


class _TreeBuilder:
    """Turns libyaml's events into nodes."""

    def __init__(self, source: Source, unmask: bool) -> None:
        self.source = source
        self.unmask = unmask
        self.anchors: dict[str, _Anchored | None] = {}  # None while its container is open
        self.aliased: dict[Node, Node] = {}
        self.items: list[Node] = []  # of the innermost open container, or else the documents
        self.size = 0  # the nodes so far, with aliases expanded, less one for each of `items`
        self.deepest = 0  # the deepest level so far in the innermost open container
        # For each open container, its opening event, and the three values above as they were before it.
        self.stack: list[tuple[Any, list[Node], int, int]] = []

    def build(self, parser: Any) -> list[Node]:
        handlers = {
            yaml.MappingStartEvent: self._open,
            yaml.SequenceStartEvent: self._open,
            yaml.MappingEndEvent: self._close,
            yaml.SequenceEndEvent: self._close,
            yaml.AliasEvent: self._alias,
            yaml.DocumentEndEvent: self._end_document,
        }
        source, unmask, scalar_event = self.source, self.unmask, yaml.ScalarEvent
        events = iter(parser.get_event, None)
        while parser.check_event():
            for event in islice(events, _EVENTS_BETWEEN_CHECKS):
                if type(event) is not scalar_event:
                    if handler := handlers.get(type(event)):
                        handler(event)
                elif event.anchor or event.tag or unmask:
                    self.items.append(self._unusual_scalar(event))
                else:
                    start, end = event.start_mark.index, event.end_mark.index
                    self.items.append(Scalar(source, start, end, event.value, event.style != ""))
            self._limit_size(event)
        return self.items

    def _limit_size(self, event: Any) -> None:
        if self.size + len(self.items) > MAX_NODES:
            limit = f"the limit of {MAX_NODES // 10**6} million nodes"
            raise PastLimit(self._span(event), f"The file holds more than {limit} once aliases are expanded.")

    def _open(self, event: Any) -> None:
        self.stack.append((event, self.items, self.size, self.deepest))
        self.size += len(self.items) + 1
        self.items, self.deepest = [], len(self.stack)
        if event.anchor:
            self.anchors[event.anchor] = None
        if self.deepest > MAX_DEPTH:
            raise PastLimit(self._span(event), TOO_DEEP)

    def _close(self, event: Any) -> None:
        opening, outer_items, outer_size, outer_deepest = self.stack.pop()
        node = self._container(opening, event, self.items)
        size = self.size + len(self.items) - outer_size - len(outer_items)
        if opening.anchor:
            self.anchors[opening.anchor] = _Anchored(node, size, self.deepest - len(self.stack))
        outer_items.append(node)
        self.items, self.size = outer_items, outer_size + size - 1
        if outer_deepest > self.deepest:
            self.deepest = outer_deepest

    def _end_document(self, event: Any) -> None:
        if self.anchors:
            self._count_readers(self.items[-1])

    def _span(self, event: Any) -> Span:
        return Span(self.source, event.start_mark.index, event.end_mark.index)

    def _unusual_scalar(self, event: Any) -> Scalar:
        start, end, text = event.start_mark.index, event.end_mark.index, event.value
        if properties := re.match(_PROPERTIES, self.source.text[start:end]):
            start += properties.end()
        if self.unmask and event.style == '"':
            try:
                text = json.loads(self.source.text[start:end], strict=False)
            except ValueError:
                raise Unreadable(self._span(event), "This is not a valid JSON string.") from None
        is_string = event.tag == _STRING_TAG if event.tag in _STANDARD_TAGS - {"!"} else event.style != ""
        node = Scalar(self.source, start, end, text, is_string, _own_tag(event))
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(node, 1, 0)
        return node

    def _container(self, opening: Any, closing: Any, items: list[Node]) -> Node:
        # A block's closing event stands at the next token, past any comments.
        end = closing.end_mark.index if opening.flow_style or not items else items[-1].end
        start, tag = opening.start_mark.index, opening.tag and _own_tag(opening)
        if type(opening) is yaml.SequenceStartEvent:
            return Sequence(self.source, start, end, items, tag)
        pairs: list[Pair] = []
        node = Mapping(self.source, start, end, pairs, tag)
        alternating = iter(items)
        for key in alternating:
            value = next(alternating)
            if type(key) is not Scalar:
                key = Scalar(self.source, key.start, key.end, self.source.text[key.start : key.end][:100])
            if key.text == "<<" and not key.quoted:
                node.merges = _merged(value) + node.merges
            else:
                pairs.append((key, value))
        return node

    def _alias(self, event: Any) -> None:
        use, name = self._span(event), shown(f"*{event.anchor}")
        if event.anchor not in self.anchors:
            raise Unreadable(use, f"The alias {name} has no anchor above it.")
        if (anchored := self.anchors[event.anchor]) is None:
            raise Unreadable(use, f"The alias {name} is cyclic: it stands inside the value that it names.")
        node = used_at(use, anchored.node)
        self.aliased[node] = anchored.node
        self.items.append(node)
        self.size += anchored.size - 1
        self._limit_size(event)
        self.deepest = max(self.deepest, len(self.stack) + anchored.height)
        if self.deepest > MAX_DEPTH:
            raise PastLimit(use, TOO_DEEP)

    def _count_readers(self, root: Node) -> None:
        """Sets each scalar's `readers`. Aliases come after their anchors, so one backward pass is enough."""
        uses = Counter({root: 1})
        stack = [root]
        while stack:
            node = stack.pop()
            if target := self.aliased.get(node):
                uses[target] += uses[node]
            if isinstance(node, Scalar) and uses[node] > 1:
                node.readers = uses[node]
            inside = sorted(children(node), key=lambda child: child.start)
            uses.update(dict.fromkeys(inside, uses[node]))
            stack += inside
        self.anchors, self.aliased = {}, {}


def _own_tag(event: Any) -> str | None:
    return None if event.tag in _STANDARD_TAGS else event.tag


def _merged(value: Node) -> tuple[Mapping, ...]:
    items = value.items if isinstance(value, Sequence) else [value]
    mappings = tuple(item for item in items if isinstance(item, Mapping))
    if len(mappings) < len(items):
        raise Unreadable(value, "A merge key (`<<`) takes a mapping or a list of mappings.")
    return mappings
