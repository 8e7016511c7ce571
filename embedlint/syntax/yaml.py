"""YAML and JSON to located trees.

They are built from libyaml's events, since composing can overflow the C stack and loading runs tags.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from embedlint.core.source import PastLimit, Source, Span, Unreadable, shown
from embedlint.syntax.tree import (
    MAX_DEPTH,
    MAX_NODES,
    TOO_DEEP,
    Mapping,
    Node,
    Scalar,
    Sequence,
    children,
    used_at,
)

_STANDARD_TAGS = {"!"} | {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "map", "seq")}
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
    try:
        return list(_TreeBuilder(source, yaml.CBaseLoader(text.encode(errors="replace")), masked > 0).documents())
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
    size: int  # the nodes inside it, with aliases expanded
    height: int  # in levels


class _TreeBuilder:
    """Turns libyaml's events into nodes."""

    def __init__(self, source: Source, parser: Any, unmask: bool) -> None:
        self.source = source
        self.events: Iterator[Any] = iter(parser.get_event, None)
        self.unmask = unmask
        self.anchors: dict[str, _Anchored | None] = {}  # None while its container is open
        self.aliased: dict[Node, Node] = {}
        self.size = 0  # the nodes inside the containers that are finished, with aliases expanded
        self.deepest = 0  # the deepest level so far in the innermost container that has an anchor

    def documents(self) -> Iterator[Node]:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                root = self._node(event, 0)
                self._count(1, event)
                if self.anchors:
                    self._count_readers(root)
                yield root

    def _node(self, event: Any, depth: int) -> Node:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        if type(event) is yaml.ScalarEvent:
            return self._unusual_scalar(event)
        if not event.anchor:
            return self._container(event, depth + 1)
        self.anchors[event.anchor] = None
        size, deepest, self.deepest = self.size, self.deepest, depth
        node = self._container(event, depth + 1)
        self.anchors[event.anchor] = _Anchored(node, self.size - size, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return node

    def _container(self, opening: Any, depth: int) -> Node:
        if depth > self.deepest:
            self._reach(depth, opening)
        source, unmask = self.source, self.unmask
        scalar_event: Any = yaml.ScalarEvent
        items: list[Node] = []
        for event in self.events:
            if type(event) is scalar_event and not (event.anchor or event.tag or unmask):
                items.append(
                    Scalar(source, event.start_mark.index, event.end_mark.index, event.value, event.style != "")
                )
            elif isinstance(event, yaml.CollectionEndEvent):
                break
            else:
                items.append(self._node(event, depth))
            if len(items) > MAX_NODES:
                break
        self._count(len(items), event)
        # A block's closing event stands at the next token, past any comments.
        end = event.end_mark.index if opening.flow_style or not items else items[-1].end
        start, tag = opening.start_mark.index, opening.tag and _own_tag(opening)
        if type(opening) is yaml.SequenceStartEvent:
            return Sequence(source, start, end, items, tag)
        return self._with_pairs(Mapping(source, start, end, [], tag), iter(items))

    def _with_pairs(self, node: Mapping, keys_and_values: Iterator[Node]) -> Mapping:
        for key in keys_and_values:
            value = next(keys_and_values)
            if type(key) is not Scalar:
                key = Scalar(self.source, key.start, key.end, self.source.text[key.start : key.end][:100])
            if key.text == "<<" and not key.quoted:
                node.merges = _merged(value) + node.merges
            else:
                node.pairs.append((key, value))
        return node

    def _count(self, nodes: int, event: Any) -> None:
        self.size += nodes
        if self.size > MAX_NODES:
            limit = f"the limit of {MAX_NODES // 10**6} million nodes"
            raise PastLimit(self._span(event), f"The file holds more than {limit} once aliases are expanded.")

    def _reach(self, depth: int, event: Any) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise PastLimit(self._span(event), TOO_DEEP)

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
            self.anchors[event.anchor] = _Anchored(node, 0, 0)
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        use, name = self._span(event), shown(f"*{event.anchor}")
        if event.anchor not in self.anchors:
            raise Unreadable(use, f"The alias {name} has no anchor above it.")
        if (anchored := self.anchors[event.anchor]) is None:
            raise Unreadable(use, f"The alias {name} is cyclic: it stands inside the value that it names.")
        self._count(anchored.size, event)
        self._reach(depth + anchored.height, event)
        node = used_at(use, anchored.node)
        self.aliased[node] = anchored.node
        return node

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
