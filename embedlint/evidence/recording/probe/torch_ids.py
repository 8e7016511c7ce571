"""Measuring batches of ids in PyTorch. The results stay on the ids' device, so a step never waits for them."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Hashable
from typing import Any, NamedTuple

from .tables import LookupSite

torch: Any = sys.modules["torch"]

_BACKLOG_BATCHES = 32
_BACKLOG_IDS = 2**16
_SEARCHED_FOR_REPEATS = frozenset(4**power for power in range(16))  # it takes a sort, so few batches are


class Batch(NamedTuple):
    ids: Any
    lengths: Any
    offsets: Any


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


class Backlog:
    """Copies of small batches of bags on the CPU. Measuring them together costs a fraction of measuring each."""

    def __init__(self, site: LookupSite) -> None:
        self._site = site
        self._batches: list[Batch] = []
        self._ids = 0

    def add(self, ids: Any, lengths: Any, offsets: Any, count: int) -> None:
        lengths, offsets = None if lengths is None else lengths.clone(), None if offsets is None else offsets.clone()
        self._batches.append(Batch(ids.clone(), lengths, offsets))
        self._ids += count
        if len(self._batches) >= _BACKLOG_BATCHES or self._ids >= _BACKLOG_IDS:
            self.read()

    def read(self) -> list[int]:
        batches, self._batches, self._ids = self._batches, [], 0
        alike = defaultdict(list)
        for batch in batches:
            alike[_layout(batch)].append(batch)
        for group in alike.values():
            self._site.add(_maxima(self._site, *_joined(group), find_repeats=False).tolist())
        return self._site.maxima or []


def measure(site: LookupSite, ids: Any, lengths: Any = None, offsets: Any = None) -> None:
    """Adds a batch. Flat ids come with the sizes of their bags, or with the offsets at which those start."""
    site.calls += 1
    find_repeats, is_on_cpu = site.calls in _SEARCHED_FOR_REPEATS, ids.device.type == "cpu"
    if is_on_cpu and not site.counts_bags:
        smallest, largest = torch.aminmax(ids)
        site.add((-smallest.item(), largest.item(), 0, 0))
        return
    if is_on_cpu and not find_repeats and (count := ids.numel()) < _BACKLOG_IDS:
        (site.unread.get(Backlog) or site.unread.setdefault(Backlog, Backlog(site))).add(ids, lengths, offsets, count)
        return
    values = _maxima(site, ids, _lengths(Batch(ids, lengths, offsets)), find_repeats)
    if ids.device in site.unread:
        site.unread[ids.device].update(values)
    else:
        site.unread[ids.device] = RunningMaxima(values)


def _lengths(batch: Batch) -> Any:
    """If the offsets include the end of the last bag, this adds an empty bag, which changes no maximum."""
    if batch.offsets is None:
        return batch.lengths
    return batch.offsets.diff(append=batch.offsets.new_full((1,), len(batch.ids)))


def _layout(batch: Batch) -> Hashable:
    if batch.offsets is not None:
        return "offsets", batch.offsets.shape
    return "lengths" if batch.lengths is not None else batch.ids.shape


def _joined(batches: list[Batch]) -> tuple[Any, Any]:
    """The ids and bag sizes of batches that have one layout."""
    ids, lengths, offsets = zip(*batches)
    if offsets[0] is not None:
        ends = offsets[0].new_tensor([[len(each)] for each in ids])
        return torch.cat(ids), torch.stack(offsets).diff(append=ends).flatten()
    return (torch.stack(ids), None) if lengths[0] is None else (torch.cat(ids), torch.cat(lengths))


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
