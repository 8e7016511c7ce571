"""Measuring batches of ids in PyTorch. The results stay on the ids' device, so a step never waits for them."""

from __future__ import annotations

import sys
from collections import defaultdict
from typing import Any, NamedTuple

from .tables import LookupSite

torch: Any = sys.modules["torch"]

_HOST = "cpu"  # the one device that need not be waited for
_MOST_WAITING = 256
_SEARCHED_FOR_REPEATS = frozenset(4**power for power in range(16))  # it takes a sort, so few batches are


class RunningMaxima:
    """The four maxima of a LookupSite, on one device."""

    def __init__(self, first: Any) -> None:
        self._values = first
        # After a lookup outside a table, CUDA answers no more requests. A copy that was queued earlier still arrives.
        self._host_copy = first.cpu().pin_memory() if first.is_cuda else None

    def update(self, values: Any) -> None:
        self._values = torch.maximum(self._values, values)
        if self._host_copy is not None:
            with torch.inference_mode():  # the copy may have been made in that mode
                self._host_copy.copy_(self._values, non_blocking=True)

    def read(self) -> Any:
        try:
            return self._values.tolist()
        except RuntimeError:
            if self._host_copy is None:
                raise
            return self._host_copy.tolist()


def is_measurable(ids: Any) -> bool:
    """Whether these are real ids, and extra operations on them will not end up in a traced or captured graph."""
    if not isinstance(ids, torch.Tensor) or ids.is_meta or getattr(ids, "is_nested", False):
        return False
    if type(ids) is not torch.Tensor and hasattr(ids, "__torch_dispatch__") and _overrides_dispatch(type(ids)):
        return False
    if torch.jit.is_tracing() or getattr(torch._C, "_are_functorch_transforms_active", bool)():
        return False
    return ids.numel() > 0 and not (ids.is_cuda and torch.cuda.is_current_stream_capturing())


def _overrides_dispatch(kind: Any) -> bool:
    return kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


class Batch(NamedTuple):
    """One lookup's ids. Flat ids come with the sizes of their bags, or with the offsets at which those start."""

    site: LookupSite
    ids: Any
    lengths: Any
    offsets: Any

    def bag_sizes(self) -> Any:
        """If the offsets include the end of the last bag, this adds an empty bag, which changes no maximum."""
        if self.offsets is None:
            return self.lengths
        return self.offsets.diff(append=self.offsets.new_full((1,), len(self.ids)))


class Backlog:
    """A step's lookups on the CPU. Measuring them together costs a fraction of measuring each.

    They need no copy, since autograd requires that ids stay as they are until the backward pass.
    """

    def __init__(self) -> None:
        self._waiting: list[tuple[Batch, int]] = []  # each with the count of its ids' changes in place

    def add(self, batch: Batch) -> None:
        batch.site.unread[Backlog] = self
        self._waiting.append((batch, batch.ids._version))
        if len(self._waiting) >= _MOST_WAITING:
            self.read()

    def read(self) -> list[int]:
        """Adds the batches to their sites. A program that skips the backward pass may have changed some by now."""
        waiting, self._waiting = self._waiting, []
        by_offsets_shape = defaultdict(list)
        for batch in (batch for batch, version in waiting if batch.ids._version == version):
            site, (smallest, largest) = batch.site, torch.aminmax(batch.ids)
            site.add((-smallest.item(), largest.item(), 0, 0))
            if batch.offsets is not None and site.padding is None:
                by_offsets_shape[batch.offsets.shape].append(batch)
            elif site.counts_bags:
                site.add_bag(_largest_bag(site, batch.ids, batch.bag_sizes()).item())
        for batches in by_offsets_shape.values():
            _add_largest_bags(batches)
        return []


BACKLOG = Backlog()


def _add_largest_bags(batches: list[Batch]) -> None:
    offsets = torch.stack([batch.offsets for batch in batches])
    sizes = offsets.diff(append=offsets.new_tensor([[batch.ids.numel()] for batch in batches]))
    for batch, largest in zip(batches, sizes.amax(1).tolist()):
        batch.site.add_bag(largest)


def measure(site: LookupSite, ids: Any, lengths: Any = None, offsets: Any = None, is_trained: bool = False) -> None:
    """Adds a batch. `is_trained` says that autograd keeps its ids for a backward pass."""
    site.calls += 1
    batch = Batch(site, ids, lengths, offsets)
    find_repeats = site.calls in _SEARCHED_FOR_REPEATS
    if is_trained and not find_repeats and ids.device.type == _HOST:
        BACKLOG.add(batch)
        return
    values = _maxima(site, ids, batch.bag_sizes(), find_repeats)
    if ids.device in site.unread:
        site.unread[ids.device].update(values)
    else:
        site.unread[ids.device] = RunningMaxima(values)


def _maxima(site: LookupSite, ids: Any, lengths: Any, find_repeats: bool) -> Any:
    ids = ids.long()
    smallest, largest = torch.aminmax(ids)
    max_k = repeats = torch.zeros_like(largest)
    if site.counts_bags:
        max_k = _largest_bag(site, ids, lengths)
        if find_repeats:
            repeats = _has_repeats(site, ids, lengths).long()
    return torch.stack((-smallest, largest, max_k, repeats))


def _largest_bag(site: LookupSite, ids: Any, lengths: Any) -> Any:
    if lengths is None:
        return ids.new_full((), ids.shape[site.axis]) if site.padding is None else _count(site, ids).max()
    if site.padding is None:
        return lengths.max().long()
    counts = ids.new_zeros(len(lengths) + 1).index_add_(0, _bag_numbers(ids, lengths), (ids != site.padding).long())
    return counts[:-1].max()


def _count(site: LookupSite, ids: Any) -> Any:
    return (ids != site.padding).sum(site.axis)


def _bag_numbers(ids: Any, lengths: Any) -> Any:
    """The bag that each of the flat ids belongs to."""
    return torch.searchsorted(lengths.cumsum(0), torch.arange(len(ids), device=ids.device), right=True)


def _has_repeats(site: LookupSite, ids: Any, lengths: Any) -> Any:
    if lengths is None:
        ordered = ids.transpose(site.axis, -1).sort(-1).values
        same = ordered[..., 1:] == ordered[..., :-1]
    else:
        ordered, order = ids.sort(stable=True)  # equal ids stay in the order of their bags
        bags = _bag_numbers(ids, lengths)[order]
        same = (ordered[1:] == ordered[:-1]) & (bags[1:] == bags[:-1])
    return (same if site.padding is None else same & (ordered[..., 1:] != site.padding)).any()
