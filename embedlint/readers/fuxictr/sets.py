"""From any one file to the experiments of its set."""

import os
from weakref import WeakKeyDictionary

from embedlint.model import Model
from embedlint.readers import values
from embedlint.readers.fuxictr import files
from embedlint.readers.fuxictr.experiments import Experiment, in_set, tuned
from embedlint.readers.fuxictr.models import models_of
from embedlint.source import Source
from embedlint.syntax.tree import Mapping
from embedlint.syntax.workspace import Disk, Workspace

# By folder of configs, the feature maps that it reads. A Disk lives for one run.
_maps_read: WeakKeyDictionary[Disk, dict[str, set[str]]] = WeakKeyDictionary()


def read(source: Source, workspace: Workspace) -> list[Model]:
    root = files.root_of(source, workspace)
    if root is None:
        return []
    if isinstance(space := root.get("tuner_space"), Mapping):
        return models_of(list(tuned(root, space, workspace)))
    if files.is_feature_map(root):
        return _reading(root, workspace)
    if not (kind := files.kind_of(root)):
        return []
    if home := files.home_of(source, kind, workspace):
        return _in_folders([home], workspace)
    return models_of(in_set(files.configs_of_copy(source, kind, workspace), workspace))


def _in_folders(folders: list[str], workspace: Workspace) -> list[Model]:
    experiments = (each for folder in folders for each in in_set(files.configs_in(folder, workspace), workspace))
    return workspace.read_set((__name__, *folders), lambda: models_of(list(experiments)))


def _reading(feature_map: Mapping, workspace: Workspace) -> list[Model]:
    """The sets that read a feature map, or else the map alone."""
    dataset_id, here = values.text(feature_map.get("dataset_id")) or "", os.path.abspath(feature_map.source.path)
    near = files.folders_near(feature_map.source, workspace)
    if folders := [folder for folder in near if _reads(folder, dataset_id, here, workspace)]:
        return _in_folders(folders, workspace)
    return models_of([Experiment(dataset_id, feature_map, (), dataset_id, feature_map=feature_map)])


def _reads(folder: str, dataset_id: str, feature_map: str, workspace: Workspace) -> bool:
    known = _maps_read.setdefault(workspace.disk, {})
    if folder not in known and files.names_dataset(folder, dataset_id, workspace):
        maps = (each.feature_map for each in in_set(files.configs_in(folder, workspace), workspace))
        known[folder] = {os.path.abspath(each.source.path) for each in maps if each}
    return feature_map in known.get(folder, ())
