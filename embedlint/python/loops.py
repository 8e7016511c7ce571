"""Loops and comprehensions: turn by turn where the turns are known, and otherwise once for any turn."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from embedlint.python import branches, containers, operators
from embedlint.python.assignment import assign
from embedlint.python.effects import give_up_loop
from embedlint.python.frames import Frame
from embedlint.python.heap import Junction, Slot
from embedlint.python.syntax import Loop, statements_in, targets
from embedlint.python.values import NONE, Entries, Items, Opaque, Term, derived, doubt_in, unknown

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
Turn = Callable[[], bool]  # follows a loop's body, and says whether the next turn is reached
_MAX_PASSES = 4
_MAX_LINES_FOLLOWED = 12  # of a loop that builds no table and whose turns are not known, such as a training loop
_MAX_PLAIN_TURNS = 16  # of a loop over `range` that builds no table
_MAX_SHORT_RANGE = 64  # a longer one seldom counts a model's fields, and often its epochs


def loop(interp: Interpreter, node: Loop) -> bool:
    end = Junction(interp.heap)
    if isinstance(node, ast.While):
        _any_turn(interp, node, None, partial(_turn_of_while, interp, node, end))
        finished = True
    else:
        iterable, turn = interp.evaluate(node.iter), partial(_turn, interp, node, end)
        members = interp.members(iterable) if _is_worth_unrolling(interp, node, iterable) else None
        if members is None:
            finished = _any_turn(interp, node, (node.target, iterable), turn)
        else:
            finished = _each_turn(interp, node, node.target, iterable, members, turn)
    if finished and interp.execute(node.orelse):
        end.arrive()
    end.close()
    return end.reached


def _is_worth_unrolling(interp: Interpreter, node: ast.For | ast.AsyncFor, iterable: Term) -> bool:
    if not _is_over_range(node):
        return True
    short = isinstance(iterable.value, Items) and len(iterable.value.certain) <= _MAX_PLAIN_TURNS
    return (short and _lines(node) < 5) or interp.concerns_tables(node)


def _is_over_range(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.For) and isinstance(node.iter, ast.Call) and getattr(node.iter.func, "id", "") == "range"
    )


def _lines(node: Loop) -> int:
    return (node.end_lineno or node.lineno) - node.lineno + 1


def _turn(interp: Interpreter, node: Loop, end: Junction) -> bool:
    outer, next_turn = interp.loop, Junction(interp.heap)
    interp.loop = (end, next_turn)
    if interp.execute(node.body):
        next_turn.arrive()
    interp.loop = outer
    next_turn.close()
    return next_turn.reached


def _turn_of_while(interp: Interpreter, node: ast.While, end: Junction) -> bool:
    interp.evaluate(node.test)
    return _turn(interp, node, end)


def _each_turn(
    interp: Interpreter, node: ast.AST, target: ast.expr, iterable: Term, members: list[Term], turn: Turn
) -> bool:
    """Follows a loop once for each member, and says whether it runs to its end."""
    clause = doubt_in([iterable])
    if not clause:
        return _turns(interp, node, target, iterable, members, turn, None)
    # With other turns than these, it would leave other values behind.
    likely = partial(_turns, interp, node, target, iterable, members, turn, clause)
    others = [] if members else [partial(_any_turn, interp, node, (target, unknown()), turn)]
    return bool(branches.follow_likely(interp, clause, likely, others))


def _turns(
    interp: Interpreter,
    node: ast.AST,
    target: ast.expr,
    iterable: Term,
    members: list[Term],
    turn: Turn,
    clause: str | None,
) -> bool:
    place, reached = interp.place, True
    is_long_range = len(members) > _MAX_SHORT_RANGE and _is_over_range(node)
    plain_turns = 0  # in a row, that built nothing
    for member in members:
        has_changed = isinstance(iterable.value, Items) and len(iterable.value.certain) != len(members)
        if has_changed or not interp.has_steps or (is_long_range and plain_turns == _MAX_PLAIN_TURNS):
            reached = _any_turn(interp, node, (target, iterable), turn)
            break
        assign(interp, target, member)
        built_before = len(interp.trace.built)
        if not (reached := turn()):
            break
        plain_turns = plain_turns + 1 if len(interp.trace.built) == built_before else 0
        interp.place = place._replace(assumed=place.assumed or clause)  # the first turn is all but certain
    interp.place = place
    return reached


def _any_turn(interp: Interpreter, node: ast.AST, over: tuple[ast.expr, Term] | None, turn: Turn) -> bool:
    """Follows a loop whose turns are not known, until all that a turn can change is taken as unknown."""
    heap, trace, place = interp.heap, interp.trace, interp.place
    varying: dict[Slot, Term] = {}
    _vary(interp, _assigned_in(node, interp.frame.names), varying)
    if isinstance(node, Loop) and _lines(node) > _MAX_LINES_FOLLOWED and not interp.concerns_tables(node):
        give_up_loop(interp, node)
        return True
    interp.place, mark = place._replace(repeated=True), trace.mark()
    for passes_left in reversed(range(_MAX_PASSES)):
        losses, undone = len(heap.losses), len(heap.undone)
        one_turn = _try_turn(interp, over, turn)
        changed = [slot for slot in dict.fromkeys(heap.undone[undone:]) if slot[0].born < one_turn.opened]
        is_steady = all(born > one_turn.opened for born in heap.losses[losses:]) and _all_vary(changed, varying)
        if is_steady or not passes_left or not interp.has_steps:
            one_turn.arrive()
            one_turn.close()
            break
        one_turn.abandon()
        trace.take_back(mark)
        _vary(interp, changed, varying)
    _vary(interp, list(varying), {})  # what it holds after the loop is not what it held in a turn
    interp.place = place
    return True


def _assigned_in(node: ast.AST, names: Entries) -> list[Slot]:
    written = (each for statement in statements_in(node) for each in targets(statement))
    return [(names, each.id) for each in written if isinstance(each, ast.Name)]


def _try_turn(interp: Interpreter, over: tuple[ast.expr, Term] | None, turn: Turn) -> Junction:
    """Follows one turn as one arm of a branch, and starts the other arm, in which the loop makes no turn."""
    junction = Junction(interp.heap)
    junction.start_arm()
    if over:
        assign(interp, over[0], _any_member(interp, *over))
    if turn():
        junction.arrive()
    junction.start_arm()
    return junction


def _all_vary(changed: list[Slot], varying: dict[Slot, Term]) -> bool:
    """Whether each value that the turn changed was taken as unknown, or did not exist, when the turn began."""
    return all((names, key) in varying or key not in names.by_key for names, key in changed)


def _vary(interp: Interpreter, slots: list[Slot], varying: dict[Slot, Term]) -> None:
    """Replaces each slot's value with "that or anything else", and notes the slot in `varying`."""
    for names, key in slots:
        if (names, key) not in varying and (before := names.by_key.get(key)):
            varying[names, key] = interp.heap.either([before, unknown()])
            interp.heap.write(names, key, varying[names, key])


def _any_member(interp: Interpreter, target: ast.expr, iterable: Term) -> Term:
    held, site = iterable.value, interp.site(target)
    if isinstance(held, Items):
        members = held.certain + held.possible
        if len(members) == 1 and not held.certain and held.made_from:
            return iterable.part(members[0])  # a comprehension's one item stands for them all
        interp.heap.escape(members[:64], "the loop over it changes nothing")
    if isinstance(held, Opaque) and held.kind == "choice":
        interp.heap.escape([iterable], "the loop over it changes nothing")
    return derived("element", site, iterable)


def comprehension(interp: Interpreter, node: Comprehension) -> Term:
    site, outer = interp.site(node), interp.frame
    made = (
        Entries(is_ordered=isinstance(node, ast.DictComp))
        if isinstance(node, (ast.DictComp, ast.SetComp))
        else Items([], is_lazy=isinstance(node, ast.GeneratorExp))
    )
    whole, first = Term(made, site), interp.evaluate(node.generators[0].iter)
    interp.frame = Frame(
        outer.module,
        Entries(),
        outer.closure,
        outer.name,
        outer.node,
        outer.function,
        outer.receiver,
        is_comprehension=True,
    )
    _generate(interp, node, 0, whole, first)
    interp.frame = outer
    one_for_each = len(node.generators) == 1 and not node.generators[0].ifs and not isinstance(node, ast.SetComp)
    if one_for_each and not made.exact and isinstance(made, Items):
        operators.take_length(made, first, site)
    elif one_for_each and not made.exact:
        made.made_from = first  # keys may repeat, so its length is its own
    return whole


def _generate(interp: Interpreter, node: Comprehension, depth: int, whole: Term, iterable: Term) -> bool:
    clause = node.generators[depth]
    turn = partial(_filter, interp, node, depth, whole, 0)
    members = interp.members(iterable)
    whole.value.doubt = whole.value.doubt or doubt_in([iterable])
    if members is None or (not members and whole.value.doubt):
        return _any_turn(interp, clause, (clause.target, iterable), turn)
    return _turns(interp, clause, clause.target, iterable, members, turn, doubt_in([iterable]))


def _filter(interp: Interpreter, node: Comprehension, depth: int, whole: Term, test: int) -> bool:
    tests = node.generators[depth].ifs
    if test < len(tests):
        further = partial(_filter, interp, node, depth, whole, test + 1)
        passed = partial(_in_arm, interp, interp.place.arm, further)
        return bool(branches.choose(interp, interp.evaluate(tests[test]), passed, lambda: True))
    if depth + 1 < len(node.generators):
        return _generate(interp, node, depth + 1, whole, interp.evaluate(node.generators[depth + 1].iter))
    site = interp.site(node)
    if isinstance(node, ast.DictComp):
        containers.set_item(interp, whole, *key_and_value(interp, node.key, node.value), site)
    elif isinstance(node, ast.SetComp):
        containers.set_item(interp, whole, interp.evaluate(node.elt), NONE, site)
    else:
        interp.heap.extend(whole.value, Term(Items([interp.evaluate(node.elt)])))
    return True


def _in_arm(interp: Interpreter, arm: int, follow: Turn) -> bool:
    """The items that pass a filter are no alternatives to one another, so their tables stay in one model."""
    interp.place = interp.place._replace(arm=arm)
    return follow()


def key_and_value(interp: Interpreter, key: ast.expr, value: ast.expr) -> tuple[Term, Term]:
    """A table that is stored under a string is named after it."""
    name, outer = interp.evaluate(key), interp.naming
    if isinstance(name.value, str):
        interp.naming = outer._replace(text=name.value)
    term = interp.evaluate(value)
    interp.naming = outer
    return name, term
