"""Messages with `{expression}` and `{expression:format}` in them."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from embedlint.core.sizes import Size
from embedlint.core.source import shown
from embedlint.core.spelling import did_you_mean
from embedlint.core.units import format_bytes, format_headroom
from embedlint.engine.expressions import FLAG, NUMBER, TEXT, BadExpression, Evaluator, KnownNames, compile_expression
from embedlint.engine.facts import Facts
from embedlint.engine.places import FactPath

_SLOT = re.compile(r"""\{\{|\}\}|\{(?P<expression>(?:'[^'{}]*'|"[^"{}]*"|[^{}:])+?)(?::(?P<format>[^{}]+))?\}""")
_MAX_TEXT = 400
_KEY, _LINES = "key", "lines"
FORMATS: dict[str, Callable[[Any], str]] = {
    "bytes": format_bytes,
    "percent": lambda share: f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.1%}",
    "plain": lambda number: str(number) if isinstance(number, int) else f"{number:g}",
    "times": format_headroom,
}
_BY_KIND: dict[str, Callable[[Any], str]] = {
    NUMBER: lambda number: f"{number:,}" if isinstance(number, int) else f"{number:,.1f}",
    FLAG: lambda flag: str(flag).lower(),
    TEXT: lambda text: text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}...",
}


class Slot(NamedTuple):
    evaluate: Evaluator
    show: Callable[[Any], str]
    show_size: Callable[[Size], str | None] = lambda _: None  # for a symbolic size


class Template:
    def __init__(self, text: str, known_names: KnownNames) -> None:
        """Compiles the text's slots. Raises BadExpression."""
        text = " ".join(text.split())
        self._slots: list[Slot] = []
        whole = _SLOT.fullmatch(text)
        self.is_list = bool(whole and whole["format"] == _LINES)  # each line of its value is a step of the help
        self._pattern, end = "", 0
        for slot in _SLOT.finditer(text):
            self._pattern += _literal(text[end : slot.start()]) + ("{}" if slot["expression"] else slot[0])
            end = slot.end()
            if slot["expression"]:
                self._slots.append(_compile_slot(slot["expression"], slot["format"], known_names))
        self._pattern += _literal(text[end:])

    def render(self, facts: Facts, options: Mapping[str, float], unknown: str | None = None) -> str | None:
        """The text with its slots filled in. None if a value is unknown, unless `unknown` gives a word for that."""
        pieces = []
        for evaluate, show, show_size in self._slots:
            value = evaluate(facts, options)
            try:
                piece = None if value is None else show_size(value) if type(value) is Size else show(value)
            except (ArithmeticError, ValueError):  # too large to print
                piece = None
            if piece is None and unknown is None:
                return None
            pieces.append(unknown if piece is None else piece)
        return self._pattern.format(*pieces)


def _compile_slot(expression: str, style: str | None, known_names: KnownNames) -> Slot:
    if style == _KEY:
        return Slot(FactPath(expression.strip(), known_names).key, _BY_KIND[TEXT])
    if style == _LINES:
        return Slot(compile_expression(expression, known_names, TEXT)[0], str)
    if style and style.count("|") == 1:
        # The first for 1 and for true, which Python holds equal. A symbolic size takes the plural.
        first, second = style.split("|")
        evaluate, _ = compile_expression(expression, known_names, NUMBER, FLAG)
        return Slot(evaluate, lambda value: first if value == 1 else second, lambda _: second)
    if style and style not in FORMATS:
        raise BadExpression(f"`{style}` is not a format. {did_you_mean(style, [*FORMATS, _KEY, _LINES])}")
    evaluate, kind = compile_expression(expression, known_names, *([NUMBER] if style else _BY_KIND))
    slot = Slot(evaluate, FORMATS[style] if style else _BY_KIND[kind])
    return slot._replace(show_size=lambda size: shown(str(size), _MAX_TEXT)) if style in (None, "plain") else slot


def _literal(text: str) -> str:
    if "{" in text or "}" in text:
        raise BadExpression("A brace has no partner. Write {{ or }} for a brace of your own.")
    return text
