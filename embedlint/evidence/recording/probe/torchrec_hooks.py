"""Watching TorchRec's collections. Sizes come from the table configs, so a sharded table has its whole size."""

from __future__ import annotations

import sys
from collections.abc import Hashable
from typing import Any

from .recorder import RECORDER, call_after, guarded, is_compiling, standing_in_for
from .tables import LiveTable, LookupSite, call_stack
from .torch_hooks import hide_table, optimizer_of
from .torch_ids import is_measurable, measure

torch: Any = sys.modules["torch"]

# The method of each class that receives a batch. A training pipeline calls `input_dist` ahead of `forward`.
_ENTRY_POINTS = {
    "EmbeddingBagCollection": "__call__",
    "EmbeddingCollection": "__call__",
    "FusedEmbeddingBagCollection": "__call__",
    "FusedEmbeddingCollection": "__call__",
    "ShardedEmbeddingBagCollection": "input_dist",
    "ShardedEmbeddingCollection": "input_dist",
}
# Sharding copies configs and replaces collections, so a table is known by its name and shape.
_tables: dict[Hashable, LiveTable] = {}
_stacks: dict[Hashable, tuple[tuple[str, int], ...]] = {}


def watch_configs(module: Any) -> None:
    RECORDER.inventory.explorers.append(_explore)
    for kind in (module.EmbeddingBagConfig, module.EmbeddingConfig):
        call_after(kind, "__init__", _note_construction)


def watch_collections(module: Any) -> None:
    for name, method in _ENTRY_POINTS.items():
        kind: Any = getattr(module, name, None)
        if kind and kind.__module__ == module.__name__:
            call_after(kind, "__init__", _explore_new)
            setattr(kind, method, _watched_input(kind, method))


def _key(config: Any) -> Hashable:
    return config.name, config.num_embeddings, config.embedding_dim


def _note_construction(config: Any) -> None:
    _stacks.setdefault(_key(config), call_stack())


def _configs_of(module: Any) -> Any:
    return vars(module).get("_embedding_bag_configs") or vars(module).get("_embedding_configs")


def _table_of(config: Any) -> LiveTable:
    if _key(config) not in _tables:
        table = _tables[_key(config)] = LiveTable(_stacks.get(_key(config)) or call_stack())
        table.facts.update(name=config.name, rows=int(config.num_embeddings), d=int(config.embedding_dim))
        table.facts.update(dtype=config.data_type.name, virtual=bool(getattr(config, "use_virtual_table", False)))
        RECORDER.inventory.tables.append(table)
    return _tables[_key(config)]


def _explore_new(collection: Any) -> None:
    _explore(collection)


def _explore(module: Any) -> list[tuple[str, Any]] | None:
    if not any(kind.__name__ in _ENTRY_POINTS for kind in type(module).__mro__):
        return None
    attribute = "embedding_bags" if "embedding_bags" in module._modules else "embeddings"
    layers, fused = module._modules.get(attribute, {}), _fused_optimizers(module)
    children = []
    for config in _configs_of(module) or ():
        table = _table_of(config)
        layer = layers[config.name] if config.name in layers else None  # noqa: SIM401 (a ModuleDict has no `get`)
        hide_table(layer)
        if config.name in fused:
            table.facts.update(backend="fbgemm", optimizer=fused[config.name])
        elif layer is not None and table.facts.get("backend") != "fbgemm":
            table.facts.update(optimizer=optimizer_of(getattr(layer, "weight", None)))
            if isinstance(layer, (torch.nn.Embedding, torch.nn.EmbeddingBag)):
                table.facts.update(backend="torch")
        children.append((f"{attribute}.{config.name}", table))
    return children


def _fused_optimizers(collection: Any) -> dict[str, str]:
    """The optimizer inside the FBGEMM kernel of each table that has a shard in this process."""
    if hasattr(collection, "_optimizer_type"):
        return {config.name: collection._optimizer_type.__name__ for config in _configs_of(collection)}
    found = {}
    for lookup in getattr(collection, "_lookups", ()):
        for kernel in getattr(lookup, "_emb_modules", ()):
            optimizer = getattr(getattr(kernel, "emb_module", None), "optimizer", None)
            if optimizer is not None:
                found.update({table.name: optimizer.name for table in kernel.config.embedding_tables})
    return found


def _watched_input(kind: Any, method: str) -> Any:
    original = vars(kind).get(method)

    @standing_in_for(getattr(kind, method))
    def receive(self: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_compiling():
            _measure_batch(self, [*args, *kwargs.values()])
        try:
            # An inherited method is looked up on each call, because `torch.fx` replaces `Module.__call__` for a while.
            return original(self, *args, **kwargs) if original else getattr(super(kind, self), method)(*args, **kwargs)
        except Exception:
            RECORDER.report()
            raise

    return receive


@guarded
def _measure_batch(collection: Any, arguments: list[Any]) -> None:
    batch = next((each for each in arguments if hasattr(type(each), "length_per_key")), None)
    if batch is None or isinstance(batch, torch.fx.Proxy) or not is_measurable(batch.values()):
        return
    # TorchRec works `length_per_key` out for every batch and keeps it, so asking first adds no wait for the device.
    ids = dict(zip(batch.keys(), batch.values().split(batch.length_per_key())))
    lengths = dict(zip(batch.keys(), batch.lengths().split(batch.stride_per_key())))
    for config in _configs_of(collection):
        table = _table_of(config)
        for feature in config.feature_names:
            if feature in ids and len(ids[feature]):
                site = _site_of(table, feature, config, collection)
                measure(site, ids[feature], lengths[feature], is_trained=torch.is_grad_enabled())
        if table.owners is None:
            RECORDER.inventory.survey()
    RECORDER.report_if_due()


def _site_of(table: LiveTable, feature: str, config: Any, collection: Any) -> LookupSite:
    if feature not in table.sites:
        pooling = config.pooling.name.lower() if hasattr(config, "pooling") else "none"
        table.sites[feature] = LookupSite(feature, pooling)
        table.sites[feature].weighted = bool(getattr(collection, "_is_weighted", False))
    return table.sites[feature]
