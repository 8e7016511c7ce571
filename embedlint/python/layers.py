"""Building and calling the layers and configs of the libraries in the catalog."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from embedlint.core.dtypes import DTYPES
from embedlint.python import operators, unknowns
from embedlint.python.catalogs import constructors, kinds
from embedlint.python.queries import length
from embedlint.python.trace import Operation
from embedlint.python.values import Applied, Arguments, Built, Imported, Items, Opaque, Site, Term, tick, unknown

if TYPE_CHECKING:
    from embedlint.python.interpreter import Interpreter

_STEPS_TO_BUILD = 20
CASTS = ("half", "bfloat16", "float", "double")


def build(
    interp: Interpreter, constructor: constructors.Constructor, callee: Term, arguments: Arguments, site: Site
) -> Term:
    """Calls a library's constructor, and records the call in the trace."""
    given = _arguments_by_meaning(interp, constructor, arguments, site)
    _note_other_readers(interp, constructor, given, arguments)
    dotted: str = callee.value.dotted
    place = interp.place._replace(assumed=interp.place.assumed or callee.assumed)
    built = Built(
        kind="call",
        site=site,
        subject=callee,
        name=dotted,
        arguments=arguments,
        from_layer=constructor.kind not in kinds.NOT_LAYERS,
        constructor=constructor,
        title=dotted.removesuffix(".from_pretrained").rpartition(".")[2],
        given=given,
        call=site,
        place=place,
        naming=interp.naming,
    )
    interp.steps -= _STEPS_TO_BUILD + sum(length(term) or 0 for term in given.values() if isinstance(term.value, Items))
    if not place.on_purpose:
        interp.trace.built.append(built)
    return Term(built, site)


def duplicate(interp: Interpreter, layer: Built, site: Site) -> Term:
    """A further layer with the same settings, and weights of its own."""
    place = interp.place._replace(assumed=interp.place.assumed or layer.place.assumed)
    copy = replace(
        layer,
        born=tick(),
        place=place,
        naming=interp.naming,
        given=dict(layer.given),
        uses=[],
        reads=None,
        assigned=None,
    )
    if not place.on_purpose:
        interp.trace.built.append(copy)
    return Term(copy, site)


def _arguments_by_meaning(
    interp: Interpreter, constructor: constructors.Constructor, arguments: Arguments, site: Site
) -> dict[str, Term]:
    given = constructor.bind(arguments.positional, arguments.keywords)
    # On a path that an assumption rules out, a value that rests on that assumption cannot be the real one.
    given |= {
        meaning: unknown(term.trail[-1] if term.trail else site)
        for meaning, term in given.items()
        if term.assumed in interp.heap.against and type(term.value) is int
    }
    if rest := arguments.more_keywords:
        given = _sizes_from(rest, constructor, site) | given
    if constructor.kind == kinds.STACK and constructor.defaults.get("unpacked"):
        given["layers"] = Term(Items(list(arguments.positional), not arguments.open))
    elif constructor.kind == kinds.STACK:
        given["layers"] = operators.joined(interp.heap, [given["layers"]] if "layers" in given else [], site)
    return given


def _note_other_readers(
    interp: Interpreter, constructor: constructors.Constructor, given: dict[str, Term], arguments: Arguments
) -> None:
    """A fix may change a number that is read as a size, but not one that the call reads for anything else."""
    is_sized_layer = constructor.kind == kinds.SIZED_LAYER
    sizes = [term for meaning, term in given.items() if is_sized_layer or meaning in kinds.SIZES]
    interp.trace.note_readers(term for term in arguments.terms if not any(term is each for each in sizes))


def _sizes_from(mapping: Term, constructor: constructors.Constructor, site: Site) -> dict[str, Term]:
    """The sizes that an unknown `**mapping` must hold. Reading them lets a config file be matched to it."""
    needed = [meaning for meaning in ("rows", "d") if meaning not in constructor.defaults]
    names = {meaning: name for meaning in needed if (name := constructor.parameter_for(meaning))}
    return {
        meaning: unknowns.part(mapping, "item", name, site, required=False)
        for meaning, name in names.items()
        if isinstance(mapping.value, Opaque)
    }


def apply(interp: Interpreter, layer: Built, arguments: Arguments, site: Site) -> Term:
    """Calls a layer. A stack calls each of its layers on what the one before returns."""
    if interp.place.on_purpose:
        return unknown(site)
    if layer.constructor.kind == kinds.STACK:
        return _apply_stack(interp, layer, arguments, site)
    conditional = interp.place.arm not in (0, layer.place.arm)
    output = Applied("call", site, Term(layer, site), layer.name, arguments, True, layer=layer, conditional=conditional)
    layer.uses.append(output)
    interp.trace.operations.append(Operation(output, interp.place))
    return Term(output, site)


def _apply_stack(interp: Interpreter, stack: Built, arguments: Arguments, site: Site) -> Term:
    layers: Items = stack.given["layers"].value
    if stack.given.get("is_running") or not interp.has_steps:
        return unknown(site)
    stack.given["is_running"] = stack.given["was_called"] = Term(True)
    flowing = arguments.get(0, "inputs", "input", "x") or unknown(site)
    for layer in list(layers.certain):
        is_input = isinstance(layer.value, Built) and layer.value.constructor.kind == kinds.INPUT
        flowing = layer if is_input else interp.call(layer, Arguments.of(flowing), site)
    del stack.given["is_running"]
    return flowing if layers.exact else unknown(site)


def call_method(interp: Interpreter, receiver: Term, name: str, arguments: Arguments, site: Site) -> Term | None:
    """The result of a method that changes or calls a layer, or None for any other method."""
    built: Built = receiver.value
    if name in ("forward", "call", "__call__"):
        return apply(interp, built, arguments, site)
    if name in ("add", "append", "add_module") and built.constructor.kind == kinds.STACK:
        layers: Items = built.given["layers"].value
        added = arguments.terms[1:2] if name == "add_module" else arguments.terms[:1]
        interp.heap.extend(layers, Term(Items(added if layers.exact else [])))
    elif name == "requires_grad_":
        built.given["trainable"] = arguments.get(0, "requires_grad") or Term(True)
    elif name in CASTS:
        _cast(interp, built, Term(name, site))
    elif name == "to":
        if dtype := dtype_among(arguments):
            _cast(interp, built, dtype)
    elif name not in ("cuda", "cpu"):
        return None
    return receiver


def dtype_among(arguments: Arguments) -> Term | None:
    """The type in a call of torch's `to`, which takes a device, a type or both."""
    imported = (each for each in arguments.terms if isinstance(each.value, Imported))
    types = (each for each in imported if each.value.dotted.rpartition(".")[2] in DTYPES)
    return arguments.keywords.get("dtype") or next(types, None)


def _cast(interp: Interpreter, built: Built, dtype: Term) -> None:
    if not built.constructor.defaults.get("variable"):  # casting a tensor makes a copy
        built.given["s"] = dtype if interp.heap.is_certain(built) else unknown()
