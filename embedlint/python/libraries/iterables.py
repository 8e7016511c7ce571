"""The functions that make lists, sets and dicts, or go through them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from embedlint.python import containers, operators
from embedlint.python.catalogs.catalog import Catalog
from embedlint.python.heap import MAX_ITEMS
from embedlint.python.queries import elements, truth
from embedlint.python.values import CONSTANTS, Arguments, Entries, Function, Items, Site, Term, doubt_in, worked_out

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

catalog = Catalog()


@catalog.function("builtins.range")
def _range(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    given = arguments.only_positional()
    interp.trace.note_readers(given)
    are_whole_numbers = 0 < len(given) <= 3 and all(type(each.value) is int for each in given)
    has_zero_step = len(given) == 3 and given[2].value == 0
    if not are_whole_numbers or has_zero_step:
        return None
    numbers = range(*(each.value for each in given))
    if numbers[MAX_ITEMS if interp.has_steps else 0 :]:
        return None
    interp.steps -= len(numbers) // 8
    return worked_out(Items([Term(each, site, computed=True) for each in numbers], immutable=True), site, *given)


def _row(*members: Term) -> Term:
    return Term(Items(list(members), immutable=True))


@catalog.function("builtins.zip")
def _zip(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    given = arguments.only_positional("strict")
    columns = [members for each in given if (members := interp.members(each)) is not None]
    if not given or len(columns) < len(given):
        _lost_in_loop(interp, given, site)
        return None
    return Term(Items([_row(*row) for row in zip(*columns, strict=False)], is_lazy=True), site, doubt_in(given))


@catalog.function("builtins.enumerate")
def _enumerate(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    given, start = arguments.only_positional("start"), arguments.get(1, "start") or Term(0)
    members = interp.members(given[0]) if given else None
    if members is None or type(start.value) is not int:
        _lost_in_loop(interp, given, site)
        return None
    rows = [
        _row(Term(number, site, start.assumed, computed=True), each) for number, each in enumerate(members, start.value)
    ]
    return Term(Items(rows, is_lazy=True), site, doubt_in(given))


def _lost_in_loop(interp: Interpreter, iterables: list[Term], site: Site) -> None:
    """A loop over the unknown result could change the members."""
    for held in (each.value for each in iterables if isinstance(each.value, Items)):
        interp.heap.escape((held.certain + held.possible)[:64], f"the loop on {site.line} changes nothing")


@catalog.function("builtins.list", "torch.nn.ModuleList", "torch.nn.ParameterList")
def _list(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    given = arguments.get(0, "modules")
    if arguments.open:
        return None
    return containers.as_list(interp, given, site) if given and given.value is not None else Term(Items([]), site)


@catalog.function("builtins.tuple")
def _tuple(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    made = _list(interp, arguments, site)
    if made and isinstance(made.value, Items):
        made.value.immutable = True
    return made


@catalog.function("builtins.reversed")
def _reversed(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    given = arguments.only_positional()
    backwards = operators.sliced(given[0], site, [Term(None), Term(None), Term(-1)]) if given else None
    if backwards and isinstance(backwards.value, Items):
        backwards.value.is_lazy = True
    return backwards


@catalog.function("builtins.sorted")
def _sorted(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    """Constants are put in order, as are pairs that start with different ones. Otherwise only the length is kept."""
    if not arguments.positional:
        return None
    members = interp.members(arguments.positional[0]) if arguments.only_positional() else None
    keys = [(elements(each) or [each])[0] for each in members or ()]
    kinds = {type(key.value) for key in keys}
    if not members or kinds not in ({int}, {str}) or len({key.value for key in keys}) < len(keys):
        shuffled = Items([], exact=False)
        _lost_in_loop(interp, arguments.positional, site)
        operators.take_length(shuffled, arguments.positional[0], site)
        return Term(shuffled, site)
    ordered = sorted(zip(keys, members, strict=True), key=lambda pair: pair[0].value)
    # Changing one of the numbers could change their order.
    items = Items([each._replace(computed=each.computed or kinds == {int}) for _, each in ordered])
    return Term(items, site, doubt_in([arguments.positional[0], *keys]))


@catalog.function("builtins.set", "builtins.frozenset")
def _set(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    if arguments.open:
        return None
    given = arguments.only_positional()
    members = interp.members(given[0]) if given else []
    if members is None or not all(isinstance(each.value, CONSTANTS) for each in members):
        return None
    keys = Entries(dict.fromkeys((each.value for each in members), Term(None)), is_ordered=False)
    return Term(keys, site, doubt_in([*given, *members]))


@catalog.function("builtins.dict", "collections.OrderedDict", "torch.nn.ModuleDict", "torch.nn.ParameterDict")
@catalog.function(
    "easydict.*.EasyDict", "munch.*.Munch", "munch.*.munchify", "addict.*.Dict", "box.*.Box", "attrdict.*.AttrDict"
)
@catalog.function("ml_collections.*.ConfigDict", "yacs.*.CfgNode", "omegaconf.*.DictConfig", "dotmap.*.DotMap")
def _dict(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    if arguments.more_positional:
        return None
    return containers.merged(interp, [*arguments.positional[:1], containers.keywords_of(arguments)], site)


@catalog.function("collections.defaultdict")
def _default_dict(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    """One whose factory is the project's own, as for a vocabulary that numbers each word when it is first read."""
    given = arguments.only_positional()
    if len(given) != 1 or not isinstance(given[0].value, Function):
        return None
    return Term(Entries(exact=False, factory=given[0]), site)  # any read, even in code that is not followed, adds a key


@catalog.function("builtins.map")
def _map(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    given = arguments.only_positional()
    members = interp.members(given[1]) if len(given) == 2 else None
    if members is None:
        _lost_in_loop(interp, given, site)
        return None
    results = [interp.call(given[0], Arguments.of(each), site) for each in members]
    return Term(Items(results, is_lazy=True), site, doubt_in(given))


@catalog.function("builtins.any")
def _any(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    members = interp.members(arguments.positional[0]) if arguments.positional else None
    verdicts = [truth(each) for each in members or ()]
    return (
        None
        if members is None or None in verdicts
        else worked_out(any(verdicts), site, *arguments.positional, *members)
    )


@catalog.function("numpy.array", "numpy.asarray")
def _array(interp: Interpreter, arguments: Arguments, site: Site) -> Term | None:
    """A flat array of whole numbers is read as a list is. Arithmetic on it is not followed."""
    members = interp.members(arguments.positional[0]) if arguments.positional else None
    if not members or any(type(each.value) is not int for each in members):
        return None
    return Term(Items(members, is_array=True), site, doubt_in(arguments.positional))
