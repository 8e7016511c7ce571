"""Rule expressions: a small, typed, three-valued subset of Python.

The text is only ever parsed. What runs is code that is written here, from whitelisted nodes, fact names and literals;
an expression has no loops, and numbers cannot outgrow the limits below.

Each expression has a form for plain numbers, and a slower one, built on first use, for models with symbolic sizes.
"""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from embedlint.core.memory import round_up
from embedlint.core.sizes import Size
from embedlint.core.source import shown
from embedlint.core.spelling import did_you_mean
from embedlint.engine import symbolic
from embedlint.engine.facts.base import Facts, Kind, facts_of

NUMBER, FLAG, TEXT = "number", "flag", "text"
MAX_LENGTH, MAX_NODES, MAX_DEPTH, MAX_POWER_BITS = 1000, 500, 30, 1024
Evaluator = Callable[[Facts, Mapping[str, float]], Any]
Selector = Callable[[list[Facts], Mapping[str, float]], list[tuple[Facts, int]]]
_OVERFLOW = (ArithmeticError, ValueError)
_SELECT = """
def compiled(subjects, options):
    chosen = []
    for facts in subjects:{}
    return chosen
"""
_CHOOSE = """
        try:
            if {condition}: chosen.append((facts, {index})); continue
        except Overflow: pass"""


class RuleFunction(NamedTuple):
    call: Callable[..., Any]
    arguments: range
    result: str = NUMBER


def _power(base: float, exponent: float) -> float | None:
    fits = abs(exponent) * int(abs(base)).bit_length() <= 2 * MAX_POWER_BITS
    return base**exponent if fits and (base > 0 or (exponent == int(exponent) and exponent >= 0)) else None


def _is_power_of_two(number: float) -> bool:
    return number == int(number) and number > 0 and int(number).bit_count() == 1


FUNCTIONS = {
    "abs": RuleFunction(abs, range(1, 2)),
    "ceil": RuleFunction(math.ceil, range(1, 2)),
    "is_power_of_two": RuleFunction(_is_power_of_two, range(1, 2), FLAG),
    "log2": RuleFunction(lambda number: math.log2(number) if number > 0 else None, range(1, 2)),
    "max": RuleFunction(max, range(2, 10)),
    "min": RuleFunction(min, range(2, 10)),
    "round_up": RuleFunction(lambda number, multiple: round_up(number, multiple) if multiple else None, range(2, 3)),
}
_GLOBALS = {
    "__builtins__": {},
    "Overflow": _OVERFLOW,
    "power": _power,
    "is_size": lambda value: isinstance(value, Size),
    "on_sizes": symbolic.apply,
    **{name: function.call for name, function in FUNCTIONS.items()},
}
_ARITHMETIC: dict[type, str] = {
    ast.Add: "{0} + {1}",
    ast.Sub: "{0} - {1}",
    ast.Mult: "{0} * {1}",
    ast.Div: "({0} / {1} if {1} else None)",
    ast.FloorDiv: "({0} // {1} if {1} else None)",
    ast.Mod: "({0} % {1} if {1} else None)",
    ast.Pow: "power({0}, {1})",
}
_COMPARISONS: dict[type, str] = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_MEMBERSHIPS: dict[type, str] = {ast.In: "in", ast.NotIn: "not in"}


class BadExpression(Exception):
    pass


class KnownNames(NamedTuple):
    """The names that an expression may use."""

    scope: type[Facts]
    options: Collection[str]
    lets: Mapping[str, str]


class _Code(NamedTuple):
    text: str
    kind: Kind
    literal: bool = False  # so it is never unknown


def compile_expression(text: str, known_names: KnownNames, *kinds: str) -> tuple[Evaluator, str]:
    """The evaluator, which gives None for unknown, and its kind, which is one of `kinds`. Raises BadExpression."""
    tree = _parse(text)
    code = _Translator(known_names).translate(tree, *kinds)
    forms: dict[bool, Evaluator] = {}

    def evaluate(facts: Facts, options: Mapping[str, float]) -> Any:
        with_sizes = facts.context.symbolic
        if with_sizes not in forms:
            body = _Translator(known_names, with_sizes).translate(tree) if with_sizes else code
            forms[with_sizes] = _define(f"compiled = lambda facts, options: {body.text}")
        try:
            return forms[with_sizes](facts, options)
        except _OVERFLOW:
            return None

    return evaluate, str(code.kind)


def compile_selector(conditions: list[str], known_names: KnownNames, with_sizes: bool) -> Selector:
    """Picks the subjects of which a condition is true, each with the index of its first. Raises BadExpression."""
    codes = (_Translator(known_names, with_sizes).condition(_parse(text)) for text in conditions)
    tests = (_CHOOSE.format(condition=code, index=index) for index, code in enumerate(codes))
    selector: Selector = _define(_SELECT.format("".join(tests)))
    return selector


@cache
def _define(source: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(source, _GLOBALS, namespace)
    return namespace["compiled"]


def _parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise BadExpression(f"An expression is limited to {MAX_LENGTH:,} characters.")
    try:
        return ast.parse(" ".join(text.splitlines()).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadExpression(f"{shown(text.strip())} is not an expression: {getattr(error, 'msg', error)}.") from None


class _Translator:
    """Turns an expression's tree into Python code in which None is unknown."""

    def __init__(self, known_names: KnownNames, with_sizes: bool = False) -> None:
        self.known_names = known_names
        self.with_sizes = with_sizes
        self.nodes = self.depth = self.temporaries = 0

    def condition(self, node: ast.expr) -> str:
        """Code that only tells true from the rest. An `and` can then stop at an unknown, as most conditions do."""
        if isinstance(node, ast.BoolOp):
            joint = " or " if isinstance(node.op, ast.Or) else " and "
            return f"({joint.join(map(self.condition, node.values))})"
        return self.translate(node, FLAG).text

    def translate(self, node: ast.expr, *kinds: Kind) -> _Code:
        self.nodes += 1
        self.depth += 1
        if self.nodes > MAX_NODES or self.depth > MAX_DEPTH:
            raise BadExpression(
                f"An expression is limited to {MAX_NODES} parts and {MAX_DEPTH} levels, `let` included."
            )
        code = self._by_type(node)
        self.depth -= 1
        if kinds and code.kind not in kinds:
            wanted = " or ".join(map(_describe, kinds))
            raise BadExpression(f"{shown(ast.unparse(node))} is {_describe(code.kind)}, where {wanted} is needed.")
        return code

    def _by_type(self, node: ast.expr) -> _Code:
        match node:
            case ast.Constant(str() | int() | float() as value) if value != math.inf:
                return _Code(repr(value), {bool: FLAG, str: TEXT}.get(type(value), NUMBER), True)
            case ast.Name(name):
                return self._name(name)
            case ast.Attribute(owner, name):
                return self._attribute(owner, name)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, arguments)
            case ast.IfExp(test, body, orelse):
                chosen = self.translate(body)
                template = f"({_escaped(chosen)} if {{0}} else {_escaped(self.translate(orelse, chosen.kind))})"
                return self._if_known(template, chosen.kind, self.translate(test, FLAG))
        return self._operator(node)

    def _operator(self, node: ast.expr) -> _Code:
        match node:
            case ast.BoolOp(operator, values):
                return self._logic(isinstance(operator, ast.Or), [self.translate(value, FLAG) for value in values])
            case ast.UnaryOp(ast.Not(), operand):
                return self._if_known("not {0}", FLAG, self.translate(operand, FLAG))
            case ast.UnaryOp(ast.USub(), operand):
                return self._if_known("-{0}", NUMBER, self.translate(operand, NUMBER), operation="USub")
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                operands = self.translate(left, NUMBER), self.translate(right, NUMBER)
                return self._if_known(_ARITHMETIC[type(operator)], NUMBER, *operands, operation=type(operator).__name__)
            case ast.Compare(left, operators, rights):
                links = list(map(self._comparison, [left, *rights], operators, rights))
                return links[0] if len(links) == 1 else self._logic(False, links)
        raise BadExpression(f"{shown(ast.unparse(node))} is not allowed in a rule.")

    def _name(self, name: str) -> _Code:
        scope, options, lets = self.known_names
        if name in lets:
            return self.translate(_parse(lets[name]))
        if name in options:
            return _Code(f"options[{name!r}]", NUMBER, True)
        if name in ("true", "false"):
            return _Code(name.title(), FLAG, True)
        if name not in facts_of(scope):
            raise BadExpression(f"`{name}` is not a fact. {did_you_mean(name, [*_public(scope), *options, *lets])}")
        kind = facts_of(scope)[name].kind
        return _Code(f"facts.{self._getter(name, kind)}", kind)

    def _getter(self, fact: str, kind: Kind) -> str:
        return f"size({fact!r})" if self.with_sizes and kind == NUMBER else fact

    def _attribute(self, owner: ast.expr, name: str) -> _Code:
        code = self.translate(owner)
        if isinstance(code.kind, str):
            raise BadExpression(f"{shown(ast.unparse(owner))} is {_describe(code.kind)}, which has no `{name}`.")
        facts = facts_of(code.kind)
        if name not in facts:
            hint = did_you_mean(name, _public(code.kind))
            raise BadExpression(f"`{name}` is not a fact of {_describe(code.kind)}. {hint}")
        return self._if_known(f"{{0}}.{self._getter(name, facts[name].kind)}", facts[name].kind, code)

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> _Code:
        if symbol := _COMPARISONS.get(type(operator)):
            first = self.translate(left, NUMBER, *((TEXT, FLAG) if symbol in ("==", "!=") else ()))
            second = self.translate(right, first.kind)
            return self._if_known(f"{{0}} {symbol} {{1}}", FLAG, first, second, operation=type(operator).__name__)
        if type(operator) not in _MEMBERSHIPS:
            raise BadExpression(
                "`is` is not allowed in a rule. Use `==`, or `known(x)` to ask whether a value is known."
            )
        symbol, member = _MEMBERSHIPS[type(operator)], self.translate(left, NUMBER, TEXT)
        if not isinstance(right, ast.Tuple | ast.List):
            operands = self.translate(left, TEXT), self.translate(right, TEXT)
            return self._if_known(f"{{0}} {symbol} {{1}}", FLAG, *operands)
        choices = [self.translate(choice, member.kind) for choice in right.elts]
        slots = "".join(f"{{{position}}}, " for position in range(1, len(choices) + 1))
        return self._if_known(f"{{0}} {symbol} ({slots})", FLAG, member, *choices)

    def _call(self, name: str, arguments: list[ast.expr]) -> _Code:
        if name == "known" and len(arguments) == 1:
            binding, value = self._bound(self.translate(arguments[0]))
            is_number = f" and not is_size({value})" if self.with_sizes else ""
            return _Code(f"({binding} is not None{is_number})", FLAG)
        if name != "known" and name not in FUNCTIONS:
            raise BadExpression(f"`{name}` is not a function of rules. {did_you_mean(name, ['known', *FUNCTIONS])}")
        if name == "known" or len(arguments) not in FUNCTIONS[name].arguments:
            raise BadExpression(f"`{name}` cannot take {len(arguments)} arguments.")
        slots = ", ".join(f"{{{position}}}" for position in range(len(arguments)))
        operands = [self.translate(argument, NUMBER) for argument in arguments]
        return self._if_known(f"{name}({slots})", FUNCTIONS[name].result, *operands, operation=name)

    def _if_known(self, template: str, kind: Kind, *operands: _Code, operation: str = "") -> _Code:
        """`template` over the operands, or unknown if any of them is. On symbolic sizes, `operation` is applied."""
        bound = [(None, operand.text) if operand.literal else self._bound(operand) for operand in operands]
        unknown = " or ".join(f"{binding} is None" for binding, _ in bound if binding)
        names = [name for _, name in bound]
        result = template.format(*names)
        if self.with_sizes and operands[0].kind == NUMBER:
            any_size = " or ".join(f"is_size({name})" for name in names)
            result = f"on_sizes({operation!r}, {', '.join(names)}) if {any_size} else {result}"
        return _Code(f"(None if {unknown} else {result})" if unknown else f"({result})", kind)

    def _logic(self, decisive: bool, operands: list[_Code]) -> _Code:
        """Three-valued `and` or `or`: `true or unknown` is true, and `false and unknown` is false."""
        bound = list(map(self._bound, operands))
        decided = " or ".join(f"{binding} is {decisive}" for binding, _ in bound)
        unknown = " or ".join(f"{name} is None" for _, name in bound)
        return _Code(f"({decisive} if {decided} else None if {unknown} else {not decisive})", FLAG)

    def _bound(self, code: _Code) -> tuple[str, str]:
        self.temporaries += 1
        return f"(v{self.temporaries} := {code.text})", f"v{self.temporaries}"


def _public(scope: type[Facts]) -> list[str]:
    return [name for name, fact in facts_of(scope).items() if fact.is_public]


def _escaped(code: _Code) -> str:
    return code.text.replace("{", "{{").replace("}", "}}")


def _describe(kind: Kind) -> str:
    if isinstance(kind, str):
        return {NUMBER: "a number", FLAG: "a condition", TEXT: "text"}[kind]
    return f"a {kind.__name__.removesuffix('Facts').lower()}"
