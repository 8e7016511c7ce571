"""Bare variables are tables only where ids look them up."""

import pytest

from embedlint.api import read_models
from embedlint.core.dtypes import parse_dtype

HEAD = """\
import numpy as np, tensorflow as tf, torch, keras
import torch.nn.functional as F
from torch import nn
from tensorflow_recommenders_addons import dynamic_embedding as de
"""


def shapes(project, code):
    return [(table.rows, table.d) for table in project.check(HEAD + code, "m.py").tables]


def module(made, used, base="nn.Module"):
    return f"class M({base}):\n def __init__(self):\n  self.w = {made}\n def score(self, ids, i):\n  return {used}\n"


@pytest.mark.parametrize(
    "made",
    [
        "tf.compat.v1.get_variable('w', [50, 8])",
        "tf.get_variable('w', initializer=tf.truncated_normal(shape=(50, 8), stddev=0.1))",
        "tf.Variable(tf.random.normal([50, 8]) * 0.01, name='w')",
        "tf.Variable(tf.random.uniform([50, 8]) / np.sqrt(8))",
        "tf.Variable(tf.keras.initializers.GlorotNormal()([50, 8]))",
        "tf.Variable(np.random.normal(0, 1, (50, 8)).astype('float32'))",
        "self.add_weight('w', [50, 8])",
        "self.add_weight((50, 8), 'zeros')",
        "self.add_weight(name='w', shape=(50, 8))",
    ],
)
@pytest.mark.parametrize("used", ["tf.nn.embedding_lookup(self.w, ids)", "tf.gather(self.w, ids)"])
def test_tensorflow_variables(project, made, used):
    assert shapes(project, module(made, used, "keras.layers.Layer")) == [(50, 8)]


@pytest.mark.parametrize(
    "made",
    [
        "torch.empty(50, 8)",
        "0.1 * torch.randn((50, 8))",
        "torch.Tensor(50, 8).normal_()",
        "nn.init.normal_(torch.zeros(50, 8))",
    ],
)
@pytest.mark.parametrize(
    "used",
    [
        "F.embedding(i, self.w)",
        "F.embedding_bag(i, self.w, o)",
        "self.w[ids]",
        "self.w[i.long()]",
        "self.w.index_select(0, i)",
    ],
)
def test_torch_parameters(project, made, used):
    assert shapes(project, module(f"nn.Parameter({made})", used)) == [(50, 8)]


@pytest.mark.parametrize(
    ("made", "used"),
    [
        ("nn.Parameter(torch.empty(50, 8))", "F.embedding(ids, other) @ self.w"),
        ("nn.Parameter(torch.empty(50, 8))", "self.w[i] + F.embedding(ids, other)"),
        ("nn.Parameter(torch.empty(50, 8))", "self.w.index_select(1, ids)"),
        ("nn.Parameter(torch.empty(50, 8, 8))", "self.w[ids]"),
        ("nn.Parameter(torch.Tensor([50, 8]))", "self.w[ids]"),
        ("tf.Variable(tf.zeros([50, 8]))", "tf.gather(self.w, ids, axis=1)"),
        ("tf.Variable(tf.zeros([50, 8], dtype=tf.int64))", "tf.nn.embedding_lookup(self.w, ids)"),
        ("tf.Variable(tf.zeros([50, 8]))", "tf.nn.embedding_lookup(tf.matmul(graph, self.w), ids)"),
        ("tf.Variable(loaded)", "tf.gather(self.w, ids)"),
    ],
)
def test_other_variables_are_no_tables(project, made, used):
    assert shapes(project, module(made, used) + "nn.Embedding(9, 4)") == [(9, 4)]


@pytest.mark.parametrize(
    ("name", "index", "is_table"), [("item_emb", "i", True), ("item_emb", "mask", False), ("members", "i", False)]
)
def test_a_parameter_that_is_named_as_an_embedding_takes_ids_of_any_name(project, name, index, is_table):
    code = module("nn.Parameter(torch.empty(50, 8))", f"self.w[{index}]").replace("self.w", f"self.{name}")
    assert shapes(project, code + "nn.Embedding(9, 4)").count((50, 8)) == is_table


def test_a_table_whose_first_row_is_replaced(project):
    used = "tf.nn.embedding_lookup(tf.concat((tf.zeros([1, 8]), self.w[1:, :]), 0), ids)"
    assert shapes(project, module("tf.get_variable('w', [50, 8])", used)) == [(50, 8)]


def test_the_lookup_may_be_in_another_file(project):
    project.write("weights.py", "import tensorflow as tf\nitems = tf.Variable(tf.zeros([50, 8]))\n")
    code = "from weights import items\ndef f(ids):\n return tf.nn.embedding_lookup(items, ids)\nf(x)"
    assert shapes(project, code) == [(50, 8)]


def test_a_sparse_lookup_makes_a_bag(project):
    code = "w = tf.Variable(tf.zeros([10**6, 2]))  # embedlint: k=100\ntf.nn.embedding_lookup_sparse(w, ids, None)"
    assert project.findings(HEAD + code, "m.py") == ["under-provisioned error 5"]


def test_casting_a_parameter_leaves_its_type(project):
    code = module("nn.Parameter(torch.empty(50, 8))", "F.embedding(ids, self.w.half())")
    assert [table.bytes for table in project.check(HEAD + code, "m.py").tables] == [1600]


@pytest.mark.parametrize(
    "code",
    [
        "t = de.get_variable('t', dim=8, init_size=10**9)\nde.embedding_lookup(t, ids)",
        "de.keras.layers.Embedding(8)",
        "de.keras.layers.HvdAllToAllEmbedding(embedding_size=8)",
    ],
)
def test_a_dynamic_embedding_has_no_rows_to_state(project, code):
    result = project.check(HEAD + code, "m.py")
    assert [(table.rows, table.d) for table in result.tables] == [(None, 8)]
    assert not result.findings


@pytest.mark.parametrize(
    ("cast", "stored"),
    [(".to(torch.float16)", "fp16"), (".to('cuda', torch.bfloat16)", "bf16"), (".to('cuda')", "fp32")],
)
def test_a_parameter_has_the_type_that_it_is_cast_to(project, cast, stored):
    project.write("m.py", HEAD + module(f"nn.Parameter(torch.randn(50, 8){cast})", "self.w[ids]"))
    assert [table.s.value for model in read_models("m.py") for table in model.tables] == [parse_dtype(stored)]
