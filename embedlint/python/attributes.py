"""Reading and setting names and attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from embedlint.python import unknowns
from embedlint.python.catalogs import constructors
from embedlint.python.catalogs.catalog import first_result
from embedlint.python.values import (
    CONSTANTS,
    NO_ARGUMENTS,
    Arguments,
    Built,
    Class,
    Entries,
    Function,
    Imported,
    Instance,
    Namespace,
    Opaque,
    Partial,
    Site,
    Super,
    Term,
    derived,
    options_of,
    read_once,
    unknown,
)

if TYPE_CHECKING:
    from embedlint.python.frames import Frame
    from embedlint.python.interpreter import Interpreter

_TRAINING_SWITCHES = ("requires_grad", "trainable")


def bind(interp: Interpreter, frame: Frame, name: str, term: Term) -> None:
    names = frame.outer_names.get(name, frame.names) if frame.outer_names else frame.names
    interp.heap.write(names, name, term)


def get_attribute(interp: Interpreter, whole: Term, name: str, site: Site) -> Term:
    models = interp.catalog.attribute.named(name)
    if not models:
        return find_attribute(interp, whole, name, site) or _unknown_attribute(whole, name, site)
    found = None if isinstance(whole.value, Opaque) else find_attribute(interp, whole, name, site)
    found = found or first_result(model(interp, whole, NO_ARGUMENTS, site) for model in models)
    return found or find_attribute(interp, whole, name, site) or _unknown_attribute(whole, name, site)


def _unknown_attribute(whole: Term, name: str, site: Site) -> Term:
    held = whole.value
    if isinstance(held, (Instance, Class, Namespace, Entries)):
        return read_once(held, name, lambda: derived("attribute", site, whole, name))
    return derived("attribute", site, whole, name)


def find_attribute(interp: Interpreter, whole: Term, name: str, site: Site) -> Term | None:
    """The attribute, or None where the code that was followed has not set it."""
    held = whole.value
    if isinstance(held, Imported):
        dotted = f"{held.dotted}.{name}"
        return _of_library(interp, dotted, whole, site) if len(dotted) < constructors.MAX_DOTTED_NAME else None
    if isinstance(held, Instance):
        return _of_instance(interp, whole, name, site)
    if isinstance(held, Opaque):
        return _of_opaque(interp, whole, name, site)
    if isinstance(held, Namespace):
        return interp.importer.member(held, name)
    if isinstance(held, Entries):  # as OmegaConf, EasyDict and their like allow
        return unknowns.entry(interp, whole, name, site)
    if isinstance(held, Class):
        return _of_class(interp, whole, name, site)
    if isinstance(held, Super):
        return _of_super(interp, held, name, site)
    if isinstance(held, Function) and name == "__name__":
        return Term(held.name.rpartition(".")[2], site, computed=True)
    return None


def _of_library(interp: Interpreter, dotted: str, whole: Term, site: Site) -> Term:
    for model in interp.catalog.constant.matching(dotted):
        if result := model(interp, NO_ARGUMENTS, site):
            return result
    return Term(Imported(dotted), site, whole.assumed)


def look_up(order: list[Class], name: str) -> Term | None:
    """A class attribute, from the first class in the method resolution order that has it."""
    for kind in order:
        if member := kind.names.by_key.get(name):
            return member.assuming(kind.names.doubt)
    return None


def _of_instance(interp: Interpreter, whole: Term, name: str, site: Site) -> Term | None:
    instance: Instance = whole.value
    attributes = instance.attributes
    inherited = look_up(instance.of.order, name) if instance.of else None
    if name in attributes.by_key and not _is_property(inherited):
        return _assuming_for_data(attributes.by_key[name], whole.assumed or attributes.doubt)
    if inherited:
        return _assuming_for_data(_bound(interp, inherited, whole, site), whole.assumed or attributes.doubt)
    if name == "__dict__":
        return Term(attributes, site, whole.assumed)
    if name == "__class__" and instance.of:
        return Term(instance.of, site)
    if instance.base:
        return find_attribute(interp, Term(instance.base, site), name, site)
    if instance.of and (fallback := look_up(instance.of.order, "__getattr__")):
        return interp.call(fallback, Arguments.of(whole, Term(name, site)), site)
    return unknowns.entry(interp, Term(attributes, site, whole.assumed), name, site)


def _is_property(member: Term | None) -> bool:
    return member is not None and isinstance(member.value, Function) and member.value.binding == "property"


def _assuming_for_data(term: Term, clause: str | None) -> Term:
    """Adds the assumption unless the term is code, which is the same whatever was assumed on the way to it."""
    return term if isinstance(term.value, (Partial, Function, Class, Imported)) else term.assuming(clause)


def _bound(interp: Interpreter, member: Term, receiver: Term, site: Site) -> Term:
    """A class's member as it is read through an instance or a class."""
    function = member.value
    if not isinstance(function, Function) or function.binding == "staticmethod":
        return member
    held = receiver.value
    if function.binding == "classmethod":
        return Term(Partial(member, Arguments.of(receiver if isinstance(held, Class) else Term(held.of, site))), site)
    if isinstance(held, Class):
        return member
    method = Term(Partial(member, Arguments.of(receiver)), site)
    if function.binding == "method":
        return method
    result = interp.call(method, NO_ARGUMENTS, site)
    if function.binding == "cached_property" and isinstance(held, Instance):
        interp.heap.set_entry(held.attributes, function.name.rpartition(".")[2], result)
    return result


def _of_class(interp: Interpreter, whole: Term, name: str, site: Site) -> Term | None:
    kind: Class = whole.value
    if member := look_up(kind.order, name):
        return _bound(interp, member, whole, site)
    return Term(kind.node.name, site, computed=True) if name == "__name__" else None


def _of_super(interp: Interpreter, proxy: Super, name: str, site: Site) -> Term | None:
    held = proxy.receiver.value
    kind = held.of if isinstance(held, Instance) else held
    order = kind.order if isinstance(kind, Class) else []
    above = order[order.index(proxy.above) + 1 :] if proxy.above in order else proxy.above.order[1:]
    member = look_up(above, name)
    return _bound(interp, member, proxy.receiver, site) if member and order else None


def _of_opaque(interp: Interpreter, whole: Term, name: str, site: Site) -> Term:
    held: Opaque = whole.value
    if isinstance(held, Built) and (meaning := held.constructor.meanings.get(name)) in ("rows", "d", "padding_idx"):
        return held.given.get(meaning) or unknowns.part(whole, "attribute", name, site)
    options = options_of(whole)
    if len(options) > 1 and all(
        isinstance(each.value, (Instance, Class, Entries, Namespace, type(None))) for each in options
    ):
        found = [get_attribute(interp, each, name, site) for each in options if each.value is not None]
        return interp.heap.either(found).assuming(whole.assumed)
    return unknowns.part(whole, "attribute", name, site)


def set_attribute(interp: Interpreter, whole: Term, name: str, term: Term, site: Site) -> None:
    held = whole.value
    if isinstance(held, Instance):
        _set_on_instance(interp, whole, name, term, site)
    elif isinstance(held, (Class, Namespace)):
        interp.heap.write(held.names, name, term)
    elif isinstance(held, Entries):
        interp.heap.set_entry(held, name, term)
    elif isinstance(held, Opaque):
        _set_on_opaque(interp, whole, name, term, site)
    elif not isinstance(held, CONSTANTS):
        interp.heap.escape([term], f"nothing changes what {site.line} stores")


def _set_on_instance(interp: Interpreter, whole: Term, name: str, term: Term, site: Site) -> None:
    instance: Instance = whole.value
    inherited = look_up(instance.of.order, name) if instance.of else None
    hook = look_up(instance.of.order, "__setattr__") if instance.of else None
    if hook and isinstance(hook.value, Function) and hook.value.node not in interp.stack:
        interp.call(hook, Arguments.of(whole, Term(name, site), term), site)
    elif name == "__dict__" and isinstance(term.value, Entries):
        instance.attributes = term.value
    elif _is_property(inherited):
        setter = look_up(instance.of.order, f"{name}.setter") if instance.of else None
        interp.call(setter or unknown(site), Arguments.of(whole, term), site)
    else:
        interp.heap.set_entry(instance.attributes, name, term)


def _set_on_opaque(interp: Interpreter, whole: Term, name: str, term: Term, site: Site) -> None:
    held: Opaque = whole.value
    layer = weight_owner(whole) or held
    if isinstance(layer, Built) and name in _TRAINING_SWITCHES:
        layer.given["trainable"] = term
    elif isinstance(held, Built) and name == "weight" and weight_owner(term):
        held.given["borrowed"] = Term(True)  # its rows are another layer's memory
    unknowns.assign_part(interp, whole, name, term, site)


def weight_owner(term: Term) -> Built | None:
    """The layer whose `.weight` or `.weight.data` the term is."""
    held = term.value
    while isinstance(held, Opaque) and held.kind == "attribute" and held.name in ("weight", "data") and held.subject:
        held = held.subject.value
    return held if isinstance(held, Built) and held is not term.value else None
