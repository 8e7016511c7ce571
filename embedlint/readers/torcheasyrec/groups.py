"""The tables that a TorchEasyRec model's feature groups build, as in `tzrec/modules/embedding.py`."""

from embedlint.model import Model, Table, Value
from embedlint.readers import values
from embedlint.readers.easyrec_tables import Tables
from embedlint.readers.torcheasyrec.features import Declared, pool_steps, table_of
from embedlint.syntax.prototext import inner_messages, message, messages, scalars
from embedlint.syntax.tree import Mapping, Scalar

_SEQUENCE_TYPES = ("SEQUENCE", "JAGGED_SEQUENCE")
_TOWERS_WITH_OWN_TABLES = ("dssm", "dat", "mind")


def build_model(root: Mapping, features: list[Declared]) -> Model:
    builder = _Builder(root, features)
    if builder.groups:
        for group in builder.groups:
            builder.add_group(group)
    else:  # a file of features alone, to be joined to a model later
        for declared in features:
            if declared.has_table:
                builder.tables.add(table_of(declared, takes_weights=not declared.length), ())
    return builder.tables.model()


class _Builder:
    def __init__(self, root: Mapping, features: list[Declared]) -> None:
        self.tables = Tables(root.source)
        self.features = {f.rtp_name: f for f in features} | {f.name: f for f in features}
        self.config = message(root, "model_config")
        self.groups = messages(self.config, "feature_groups")
        self.models = dict(inner_messages(self.config))
        self.towers = _towers(self.models)
        self.stacked = _stacked_group(self.models, [_name(group) for group in self.groups])
        self.sampled = _sampled(message(root, "data_config"), features)

    def add_group(self, group: Mapping) -> None:
        kind, suffix = values.text(group.get("group_type")), _suffix(group)
        sequence_groups = messages(group, "sequence_groups")
        members = [declared for each in (group, *sequence_groups) for declared in self._members(each)]
        is_sampled = any(declared.name in self.sampled for declared in members)
        place = (self.towers.get(_name(group), "model"), "sampled items" if is_sampled else "batch")
        if kind in _SEQUENCE_TYPES:
            self._add_sequences(group, suffix, place, [])
            return
        self._add_bags(group, suffix, place, is_wide=kind == "WIDE")
        encoders: dict[str | None, list[tuple[str, Mapping]]] = {}
        for holder in messages(group, "sequence_encoders"):
            for encoder in inner_messages(holder):
                source = values.text(encoder[1].get("input")) if len(sequence_groups) > 1 else None
                encoders.setdefault(source, []).append(encoder)
        for each in sequence_groups:
            readers = encoders.get(_name(each) if len(sequence_groups) > 1 else None, [])
            self._add_sequences(each, _suffix(each) or suffix, place, readers)

    def _members(self, group: Mapping) -> list[Declared]:
        names = (name.text for name in scalars(group, "feature_names"))
        return [self.features[name] for name in names if name in self.features]

    def _add_bags(self, group: Mapping, suffix: str, place: tuple[str, ...], is_wide: bool) -> None:
        members, added = self._members(group), []
        for declared in members:
            if declared.has_table:
                table = table_of(declared, takes_weights=True)
                if is_wide:
                    self._make_wide(table)
                table.name += suffix
                added.append(self.tables.add(table, (*place, "bag", _collection(declared))))
        if _name(group) == self.stacked and not (is_wide and "xdeepfm" not in self.models):
            has_dense_layer = any(model.get("dense_mlp") for model in self.models.values())
            alone = len(added) == len(members) and not has_dense_layer and not group.get("sequence_encoders")
            self.tables.tie(_name(group), added, alone)

    def _make_wide(self, table: Table) -> None:
        """xDeepFM crosses its wide vectors; every other model only adds them up."""
        stated = next(filter(None, (model.get("wide_embedding_dim") for model in self.models.values())), None)
        is_crossed = "xdeepfm" in self.models
        d = values.count(stated, Value(16 if is_crossed else 4))
        table.name, table.d = f"{table.name}_wide", Value(4) if d.value == 0 else d
        table.role = None if is_crossed else "linear"

    def _add_sequences(
        self, group: Mapping, suffix: str, place: tuple[str, ...], encoders: list[tuple[str, Mapping]]
    ) -> None:
        poolers = [encoder for kind, encoder in encoders if kind == "pooling_encoder"]
        widest = max(poolers, key=_steps_pooled, default=None)
        for declared in self._members(group):
            if declared.has_table:
                table = table_of(declared, takes_weights=False)
                table.name += suffix
                if widest and declared.length:
                    pool_steps(table.features[0], declared.length, widest)
                if not poolers or len(poolers) < len(encoders):
                    self.tables.pin([table])  # attention compares the steps with a query
                # There is one collection for each width, so one name with two widths is two tables.
                self.tables.add(table, (*place, "sequence", _collection(declared), f"d={table.d.value}"))


def _name(group: Mapping) -> str:
    return values.text(group.get("group_name")) or ""


def _suffix(group: Mapping) -> str:
    suffix = values.text(group.get("embedding_name_suffix"))
    return f"_{suffix}" if suffix else ""


def _collection(declared: Declared) -> str:
    return "zch" if declared.fields.get("zch") else "plain"


def _steps_pooled(encoder: Mapping) -> float:
    cap = values.count(encoder.get("max_seq_length")).value
    return cap if cap and cap > 0 else float("inf")


def _towers(models: dict[str, Mapping]) -> dict[str, str]:
    """The tower that each group feeds, where towers share no tables."""
    return {
        group.text: tower
        for kind in _TOWERS_WITH_OWN_TABLES
        if kind in models
        for tower, fields in inner_messages(models[kind])
        for key, group in fields.pairs
        if key.text.endswith("input") and isinstance(group, Scalar)
    }


def _stacked_group(models: dict[str, Mapping], groups: list[str]) -> str | None:
    """The group whose vectors the model stacks, so that they need one width."""
    if "dlrm" in models or "wukong" in models:
        return groups[0] if len(groups) == 1 else "sparse"
    if "deepfm" in models:
        return "fm" if "fm" in groups else "deep"
    return "wide" if "xdeepfm" in models else None


def _sampled(data: Mapping, features: list[Declared]) -> set[str]:
    """The features that a negative sampler fills. Their groups get tables of their own."""
    if values.flag(data.get("force_base_data_group")).value:
        return set()
    samplers = [fields for kind, fields in inner_messages(data) if "negative_sampler" in kind]
    columns = {column.text for sampler in samplers for column in scalars(sampler, "attr_fields")}
    return {declared.name for declared in features if columns and not columns.isdisjoint(_inputs(declared))}


def _inputs(declared: Declared) -> list[str]:
    """Its own name, and the columns that fields such as `expression: "item:brand"` name."""
    if declared.length:
        return [declared.name]
    texts = (value.text for _, value in declared.fields.pairs if isinstance(value, Scalar))
    return [declared.name, *(text.partition(":")[2] for text in texts)]
