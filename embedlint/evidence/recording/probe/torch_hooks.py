"""Watching PyTorch: `Embedding`, `EmbeddingBag` and their subclasses, backward passes and optimizer steps."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Hashable
from typing import Any

from .recorder import RECORDER, call_after, guarded, is_compiling, standing_in_for
from .tables import LiveTable, LookupSite, call_stack
from .torch_ids import BACKLOG, is_measurable, measure
from .torch_pooling import PoolingDetector

torch: Any = sys.modules["torch"]

POOLING = PoolingDetector()
_LAYER_METHODS = ("forward", "_call_impl", "_wrapped_call_impl", "inner")
_tables: dict[int, LiveTable] = {}
_stepping = threading.local()
_optimizer_by_parameter: dict[int, str] = {}


def watch_lookups(functional: Any) -> None:
    """The functions see the ids that reach the weights, whatever a subclass's `forward` does to its input first."""
    for name in ("embedding", "embedding_bag"):
        setattr(functional, name, _watched_lookup(getattr(functional, name)))


def watch_training(_: Any) -> None:
    inventory = RECORDER.inventory
    inventory.explorers.insert(0, _explore)
    call_after(torch.nn.Module, "__init__", inventory.add_module)
    call_after(torch.nn.Module, "__setstate__", inventory.add_module)
    for kind in (torch.nn.Embedding, torch.nn.EmbeddingBag):
        call_after(kind, "__init__", lambda layer: _table_of(layer, call_stack()))
    call_after(torch.optim.Optimizer, "__init__", _watch_optimizer)
    torch.autograd.backward = _watched_backward(torch.autograd.backward)


def optimizer_of(weight: Any) -> str | None:
    in_backward = getattr(weight, "_optimizer_classes", None)
    return in_backward[0].__name__ if in_backward else _optimizer_by_parameter.get(id(weight))


def hide_table(layer: Any) -> None:
    """Leaves a layer out of the report, because a TorchRec collection reports it."""
    if _is_table(layer):
        _table_of(layer).hidden = True


def _is_table(module: Any) -> bool:
    return isinstance(module, (torch.nn.Embedding, torch.nn.EmbeddingBag))


def _table_of(layer: Any, stack: tuple[tuple[str, int], ...] = ()) -> LiveTable:
    key = id(layer._forward_hooks)  # the replicas that DataParallel makes in each step share this dictionary
    known = _tables[key].layer() if key in _tables else None
    if known is None or known._forward_hooks is not layer._forward_hooks:
        _tables[key] = RECORDER.inventory.add_table(layer, _describe(layer), stack)
    return _tables[key]


def _describe(layer: Any) -> dict[str, Any]:
    weight = layer._parameters.get(
        "weight"
    )  # the attribute may be computed, and computing it could draw random numbers
    if weight is None:
        weight = next(layer.parameters(), None)
    is_whole = weight is not None and weight is layer._parameters.get("weight") and weight.dim() == 2
    rows, d = weight.shape if is_whole else (layer.num_embeddings, layer.embedding_dim)
    facts = {"rows": int(rows), "d": int(d), "backend": "torch", "sparse": bool(layer.sparse)}
    if weight is not None:
        facts.update(dtype=str(weight.dtype), frozen=not weight.requires_grad, weights_id=id(weight))
        facts.update(optimizer=optimizer_of(weight))
    return facts


def _explore(module: Any) -> list[tuple[str, Any]] | None:
    if not isinstance(module, torch.nn.Module):
        return None
    children = [(name, child) for name, child in getattr(module, "_modules", {}).items() if child is not None]
    if _is_table(module) and hasattr(module, "sparse"):  # which a half-built layer lacks
        table = _table_of(module)
        table.facts.update(_describe(module))
        children.append(("", table))
    return children


def _watched_lookup(original: Callable[..., Any]) -> Any:
    @standing_in_for(original)
    def lookup(input: Any, *args: Any, **kwargs: Any) -> Any:
        if is_compiling():
            return original(input, *args, **kwargs)
        site = _before_lookup(sys._getframe(1), input, args, kwargs)
        try:
            output = original(input, *args, **kwargs)
        except Exception:
            RECORDER.report()
            raise
        if site is not None and site.pooling is None:
            guarded(POOLING.watch)(site, input, output)
        return output

    lookup.__prepare_scriptable__ = lambda: original  # what TorchScript compiles instead
    return lookup


@guarded
def _before_lookup(caller: Any, ids: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> LookupSite | None:
    layer = caller.f_locals.get("self")
    if not _is_table(layer) or not is_measurable(ids):
        return None
    table = _table_of(layer)
    weight = _argument(args, kwargs, 0, "weight")
    if table.hidden or (weight.shape[0] != table.facts["rows"] and weight.shape[0] != _describe(layer)["rows"]):
        return None  # a subclass may look ids up in other weights too
    is_trained = weight.requires_grad and torch.is_grad_enabled()
    if isinstance(layer, torch.nn.EmbeddingBag):
        site = _site_of(table, "bag", layer, layer.mode)
        site.weighted |= _argument(args, kwargs, 7, "per_sample_weights") is not None
        measure(site, ids, offsets=_argument(args, kwargs, 1, "offsets"), is_trained=is_trained)
    else:
        site = _site_of(table, (ids.dim(), *_calling_line(caller, layer)), layer, None)
        measure(site, ids, is_trained=is_trained)
    if table.owners is None:
        RECORDER.inventory.survey()
    RECORDER.report_if_due()
    return site


def _argument(args: tuple[Any, ...], kwargs: dict[str, Any], position: int, name: str) -> Any:
    return args[position] if position < len(args) else kwargs.get(name)


def _site_of(table: LiveTable, key: Hashable, layer: Any, pooling: str | None) -> LookupSite:
    site = table.sites.get(key)
    if site is None:
        site = table.sites[key] = LookupSite(pooling=pooling, padding=getattr(layer, "padding_idx", None))
    return site


def _calling_line(frame: Any, layer: Any) -> tuple[str, int, int]:
    """The first place outside the layer's own methods. One table may be pooled on one line and not on the next."""
    code = frame.f_code  # each read of it is an audit event, which takes a call of the probe's own hook
    while code.co_name in _LAYER_METHODS and frame.f_back:
        if code.co_name == "forward" and frame.f_locals.get("self") is not layer:
            break
        frame = frame.f_back
        code = frame.f_code
    return code.co_filename, code.co_firstlineno, frame.f_lasti  # a code object is slow to hash


def _watched_backward(original: Callable[..., Any]) -> Any:
    @standing_in_for(original)
    def backward(tensors: Any, *args: Any, **kwargs: Any) -> Any:
        if is_compiling():
            return original(tensors, *args, **kwargs)
        _before_backward(tensors if isinstance(tensors, (list, tuple)) else [tensors])
        result = original(tensors, *args, **kwargs)
        if not RECORDER.has_optimizer:  # the program updates its weights by hand, or in the backward pass
            RECORDER.count_step("backward")
        return result

    return backward


@guarded
def _before_backward(losses: Any) -> None:
    BACKLOG.read()
    POOLING.decide(losses)


def _watch_optimizer(optimizer: Any) -> None:
    """Patches the optimizer's class, since hooks for all optimizers exist only from PyTorch 2.0 on."""
    RECORDER.has_optimizer = True
    _note_parameters(optimizer)
    kind = type(optimizer)
    original = kind.step
    if getattr(original, "counted_by_embedlint", False):
        return

    @standing_in_for(original)
    def step(self: Any, *args: Any, **kwargs: Any) -> Any:
        if is_compiling() or getattr(_stepping, "active", False):  # one optimizer may step another
            return original(self, *args, **kwargs)
        _stepping.active = True
        try:
            result = original(self, *args, **kwargs)
        finally:
            _stepping.active = False
        RECORDER.count_step(_identify(self))
        return result

    step.counted_by_embedlint = True
    kind.step = step


@guarded
def _identify(optimizer: Any) -> int:
    """By its first parameter, so that an optimizer that is built anew for each batch or epoch keeps its count."""
    parameters = [group["params"][0] for group in optimizer.param_groups if group["params"]]
    if parameters and id(parameters[-1]) not in _optimizer_by_parameter:  # a group was added later
        _note_parameters(optimizer)
    return id(parameters[0]) if parameters else 0


def _note_parameters(optimizer: Any) -> None:
    for group in optimizer.param_groups:
        name = type(optimizer).__name__
        if group.get("amsgrad"):
            name = "amsgrad"
        elif name == "SGD" and group.get("momentum"):
            name = "nesterov" if group.get("nesterov") else "momentum"
        _optimizer_by_parameter.update(dict.fromkeys(map(id, group["params"]), name))
