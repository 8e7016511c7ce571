"""Formats other than the native one, and files that are joined."""

import pytest

pytestmark = pytest.mark.asyncio
PYTHON = """
    from torch import nn
    \f
    WIDTH = 64
    größe = nn.Embedding(10, 32)
    users = nn.Embedding(1_000_000, WIDTH)
    items = nn.Embedding(3_000_000, WIDTH)
    def build(d=16):
        return nn.Embedding(50_000, d)
"""
EASYREC = """
    feature_configs {
      input_names: "shop"
      feature_type: IdFeature
      num_buckets: 10
      embedding_dim: 32
    }
"""
EXPERIMENT = "run:\n  model: DNN\n  dataset_id: shop\n  embedding_dim: 64\n"
DATASET = """
    shop:
      data_root: ./data/
      data_format: parquet
      rebuild_dataset: false
      feature_cols:
      - {name: brand, active: true, dtype: str, type: categorical, vocab_size: 10}
"""


@pytest.mark.parametrize(
    ("name", "first_line"),
    [("m.py", ""), ("m.py", "# coding: latin-1\n"), ("m.py", "\ufeff"), ("untitled:Untitled-1", "")],
)
async def test_python(editor, name, first_line):
    text = first_line + "\n".join(line.removeprefix("    ") for line in PYTHON.split("\n")[1:])
    [diagnostic] = await editor.open(text, name, "python")
    assert (diagnostic.code, diagnostic.range) == ("over-provisioned", editor.range("32", name))
    assert "1,000,000 rows of d=64" in await editor.hover("1_000_000", name)
    labels = [hint.label for hint in await editor.hints(name)]
    assert labels == ["308x, 1.2 KiB", "95x, 976.6 MiB in 2 tables", "~33x, ~3.1 MiB"]
    fix, ignore = (await editor.actions("32", name)).values()
    assert fix.edit.document_changes[0].edits[0].range == editor.range("32", name)
    assert not await editor.apply(ignore, name)


async def test_no_suppression_is_offered_after_a_backslash(editor):
    await editor.open("from torch import nn\ntable = \\\n    nn.Embedding(10, 32)\n", "m.py")
    assert [title.split()[0] for title in await editor.actions("32", "m.py")] == ["Set"]


async def test_protobuf_text(editor):
    [diagnostic] = await editor.open(EASYREC, "m.config")
    assert diagnostic.range == editor.range("32", "m.config")
    assert "10 rows of d=32" in await editor.hover("IdFeature", "m.config")
    _, ignore = (await editor.actions("32", "m.config")).values()
    assert not await editor.apply(ignore, "m.config")


async def test_an_unsaved_joined_file_refreshes_the_other_and_its_finding_counts_once(editor, project):
    model, dataset = "model_config.yaml", "dataset_config.yaml"
    project.write(model, EXPERIMENT)
    project.write(dataset, DATASET)
    await editor.open(EXPERIMENT, model)
    await editor.open(DATASET, dataset)
    await editor.hints(model)
    [diagnostic] = editor.shown(model)
    assert diagnostic.range == editor.range("64", model)

    await editor.replace("10", "900000", dataset)
    await editor.until(lambda: not editor.shown(model))
    assert "900,000 rows" in await editor.hover("64", model)
    assert editor.hint_refreshes

    editor.close(dataset)  # without saving
    await editor.until(lambda: editor.rules(model) == ["over-provisioned"])
    project.write(dataset, DATASET.replace("10", "900000"))
    await editor.until(lambda: not editor.shown(model))
