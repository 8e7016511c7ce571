"""The models that start at one Python file or notebook."""

import os

from embedlint.core.model import Model
from embedlint.core.source import Source
from embedlint.project.store import Store
from embedlint.python.matching import SECTION_MARK
from embedlint.python.modules import load_module
from embedlint.python.reach import Reach
from embedlint.python.scanning import is_test
from embedlint.python.tracing import Run, trace_file, used_by
from embedlint.readers.python.models import models_of
from embedlint.readers.python.unparsed import unread_models
from embedlint.readers.values import distinct_names


def read_entry(source: Source, store: Store, reach: Reach) -> list[Model]:
    module = store.memo(load_module, source.path)
    try:
        runs = store.memo(trace_file, source.path)
    except RecursionError:
        return unread_models(module, [(0, len(module.code.text), "the code is nested too deeply")])
    if source.path in reach.callers:  # the files that it uses will ask, perhaps in a process without these runs
        store.search(used_by, source.path)
    store.forget(trace_file, source.path)  # traces take far more memory than the code that they follow
    models = models_from(runs, source, store, reach)
    if is_test(source.path, reach.root):  # a test does not size the project's own tables
        for model in models:
            model.tables = [table for table in model.tables if is_test(table.span.source.path, reach.root)]
    return [model for model in models if model.tables] + unread_models(module, module.failures)


def models_from(runs: list[Run], start: Source, store: Store, reach: Reach) -> list[Model]:
    """Each distinct model once. The variants of one are named after the file that starts them and their configs."""
    by_name: dict[tuple[str, str], dict[object, tuple[Model, Run]]] = {}
    for run in runs:
        for model in models_of(run, store, reach):
            by_name.setdefault((model.span.source.path, model.name), {}).setdefault(_contents(model), (model, run))
    models = []
    for (home, _), variants in by_name.items():
        configs_differ = len({tuple(run.answers.values()) for _, run in variants.values()}) > 1
        names = [
            _variant([start.path] * (start.path != home), run if configs_differ else None, reach)
            for _, run in variants.values()
        ]
        for (model, _), name in zip(variants.values(), distinct_names(names), strict=True):
            model.variant = name
            models.append(model)
    return models


def _variant(files: list[str], run: Run | None, reach: Reach) -> str:
    configs = [answer.partition(SECTION_MARK)[0] for answer in run.answers.values() if answer] if run else []
    return " with ".join(
        os.path.relpath(path, reach.root).replace(os.sep, "/") for path in dict.fromkeys(files + configs)
    )


def _contents(model: Model) -> object:
    sizes = (size for table in model.tables for size in (table.d, table.rows, table.padding_idx) if size)
    written = [(size.value, str(size.symbolic), size.value and size.span and size.span.address) for size in sizes]
    tables = [
        (table.name, table.name_span.address, table.s.value, table.sparse.value, table.tie) for table in model.tables
    ]
    uses = [
        (
            table.heads.value,
            table.next_layer and table.next_layer.width.value,
            bool(table.refusal),
            table.implied_backend,
        )
        for table in model.tables
    ]
    return *tables, *written, *uses, model.optimizer.value, *(problem.message for problem in model.problems)
