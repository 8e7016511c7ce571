"""OmegaConf's `${a.b}` references. One that cannot be followed stays as it is written, which readers take as unknown."""

import re
from collections.abc import Iterator

from embedlint.syntax.tree import MAX_DEPTH, Mapping, Node, Scalar, Sequence, children, used_at, walk

_REFERENCE = re.compile(r"\$\{\s*(\.*)([^${}:\s]+)\s*\}")
Ancestors = tuple[Node, ...]


def resolve_references(root: Node) -> None:
    """Puts each reference's value in its place, and counts it as one more user of that value."""
    resolver = _Resolver(root)
    for scalar in resolver.ancestors:
        resolver.count_mentions(scalar)
    resolver.share_targets()
    found = {node: target for node in resolver.ancestors if (target := resolver.follow(node)) and target is not node}
    for node in list(walk(root)):
        if isinstance(node, Sequence):
            node.items[:] = [used_at(item, found[item]) if item in found else item for item in node.items]
        elif isinstance(node, Mapping):
            node.pairs[:] = [(k, used_at(v, found[v]) if v in found else v) for k, v in node.pairs]
            node.forget()


class _Resolver:
    def __init__(self, root: Node) -> None:
        self.root = root
        self.ancestors = dict(_scalars_with_references(root, ()))
        self.targets: dict[Node, Node | None] = {}
        self.mentions: dict[Node, int] = {}

    def follow(self, node: Node | None, depth: int = 0) -> Node | None:
        if not isinstance(node, Scalar) or "${" not in node.text:
            return node
        written = node.origin if isinstance(node.origin, Scalar) and node not in self.ancestors else node
        if written not in self.targets:
            self.targets[written] = None  # so that a cycle ends as unknown
            if depth < MAX_DEPTH and (reference := _REFERENCE.fullmatch(written.text)):
                self.targets[written] = self._look_up(written, reference, depth + 1)
        return self.targets[written]

    def count_mentions(self, scalar: Scalar) -> None:
        """A reference inside a longer string uses its target too."""
        for reference in _REFERENCE.finditer(scalar.text):
            if target := self._look_up(scalar, reference, 0):
                self.mentions[target] = self.mentions.get(target, 0) + scalar.users

    def share_targets(self) -> None:
        for target, count in self.mentions.items():
            written = target.origin if isinstance(target.origin, Mapping | Sequence) else target
            for node in walk(written):
                if isinstance(node, Scalar):
                    for span in filter(None, (node, node.origin)):
                        span.source.users[span.start] = span.users and span.users + count

    def _look_up(self, scalar: Scalar, reference: re.Match[str], depth: int) -> Node | None:
        dots, ancestors = len(reference[1]), self.ancestors.get(scalar, ())
        if dots > len(ancestors):
            return None
        node: Node | None = ancestors[-dots] if dots else self.root
        for key in re.findall(r"[^.\[\]]+", reference[2]):
            node = self.follow(_child(node, key), depth)
        return node


def _child(node: Node | None, key: str) -> Node | None:
    if isinstance(node, Sequence):
        return node.items[int(key)] if key.isdecimal() and len(key) < 10 and int(key) < len(node.items) else None
    return node.get(key) if isinstance(node, Mapping) else None


def _scalars_with_references(node: Node, ancestors: Ancestors) -> Iterator[tuple[Scalar, Ancestors]]:
    if isinstance(node, Scalar):
        if "${" in node.text:
            yield node, ancestors
        return
    inside = (*ancestors, node)
    for child in children(node):
        yield from _scalars_with_references(child, inside)
