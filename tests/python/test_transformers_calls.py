"""The configs, models and tokenizers of transformers, called in Python."""

import pytest

HEAD = """\
import torch, transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertConfig, BertModel, GPT2Config, RobertaConfig
"""
SMALL = "vocab_size=900, hidden_size=160, num_attention_heads=5"


def check(project, code):
    return project.check(HEAD + code, "m.py")


def found(project, code):
    return [f"{each.rule} {each.severity} {each.line - 2}" for each in check(project, code).findings]


def shapes(project, code):
    return [(table.rows, table.d) for table in check(project, code).tables]


@pytest.mark.parametrize(
    "code",
    [
        f"BertModel(BertConfig({SMALL}))",
        f"config = BertConfig({SMALL})\nconfig.save_pretrained('out')",
        f"AutoModel.from_config(AutoConfig.for_model('bert', {SMALL}))",
        "c = BertConfig()\nc.vocab_size = 900\nc.update({'hidden_size': 160, 'num_attention_heads': 5})\nBertModel(c)",
        f"def f():\n c = transformers.BertConfig({SMALL})\n m = BertModel(config=c)\n c.vocab_size = 5",
    ],
)
def test_a_config_gives_its_tables_once(project, code):
    assert sorted(shapes(project, code)) == [(2, 160), (512, 160), (900, 160)]
    assert not found(project, code)


def test_a_key_has_several_names(project):
    code = "c = GPT2Config(vocab_size=99, hidden_size=24)\nc.n_embd = 48\nAutoModel.from_config(c)"
    assert sorted(shapes(project, code)) == [(99, 48), (1024, 48)]


def test_a_model_is_part_of_the_module_that_holds_it(project):
    code = f"class M(torch.nn.Module):\n def __init__(self):\n  self.text = BertModel(BertConfig({SMALL}))"
    assert "text.tokens" in [table.name for table in check(project, code).tables]


def test_a_config_that_sizes_the_projects_own_table_builds_no_others(project):
    assert shapes(project, "c = BertConfig(vocab_size=900)\ntorch.nn.Embedding(c.vocab_size, c.hidden_size)") == [
        (900, 768)
    ]


@pytest.mark.parametrize(
    "code",
    [
        "AutoModel.from_pretrained('gpt2')\nAutoTokenizer.from_pretrained('gpt2')(t, max_length=8)",
        "BertModel(BertConfig(**load()))",
        f"transformers.models.bert.modeling_bert.BertEncoder(BertConfig({SMALL}))",
    ],
)
def test_no_table_is_made_up(project, code):
    assert not shapes(project, code)
    assert not found(project, code)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("BertModel(BertConfig(hidden_size=160))", ["unsupported-width error 1"]),
        ("BertConfig(hidden_size=160)", ["unsupported-width warning 1"]),
        ("c = BertConfig(hidden_size=160)\nc.num_attention_heads = 5\nBertModel(c)", []),
        ("BertModel(BertConfig(hidden_size=160, **load()))", []),
        ("BertModel(BertConfig())", []),
    ],
)
def test_heads(project, code, expected):
    assert found(project, code) == expected


def loading(name):
    return f"m = AutoModel.from_pretrained({name})\nt = AutoTokenizer.from_pretrained({name})\n"


PAD, RESIZE = "t.add_special_tokens({'pad_token': '[PAD]'})\n", "m.resize_token_embeddings(len(t))\n"


@pytest.mark.parametrize(
    ("name", "code", "line"),
    [
        ("'gpt2'", PAD, 3),
        ("'gpt2'", RESIZE + PAD, 4),
        ("'gpt2'", PAD + "# " + RESIZE, 3),
        ("'bert-base-uncased'", "t.add_tokens(words)", 3),
        ("args.model", "t.add_special_tokens({'additional_special_tokens': ['<e1>', '</e1>']})", 3),
    ],
)
def test_new_tokens_need_rows(project, name, code, line):
    assert found(project, loading(name) + code) == [f"too-few-rows warning {line}"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("'gpt2'", PAD + RESIZE),
        ("'gpt2'", PAD + "def later(model):\n model.resize_token_embeddings(n)"),
        ("'gpt2'", "m.resize_token_embeddings(len(t) + 1)\n" + PAD),
        ("'gpt2'", PAD + "import helpers\nhelpers.prepare(m, t)"),
        ("'gpt2'", "t.add_special_tokens({'pad_token': t.eos_token})"),
        ("'gpt2'", "t.add_special_tokens({'pad_token': '<|endoftext|>'})"),
        ("'bert-base-uncased'", PAD),
        ("args.model", PAD),
        ("args.checkpoint", "t.add_tokens(['<e1>'])"),
        ("'./trained'", "t.add_tokens(['<e1>'])"),
        ("'t5-small'", "t.add_tokens(['<e1>'])"),
    ],
)
def test_tokens_that_have_rows(project, name, code):
    assert not found(project, loading(name) + code)


def test_vocab_size_leaves_out_added_tokens(project):
    code = "t = AutoTokenizer.from_pretrained('gpt2')\n" + PAD + "AutoModel.from_config(GPT2Config(vocab_size={}))"
    assert found(project, code.replace("{}", "t.vocab_size")) == ["too-few-rows warning 2"]
    assert not found(project, code.replace("{}", "len(t)"))


@pytest.mark.parametrize(
    "use", ["m = AutoModel.from_pretrained('gpt2')\nm.resize_token_embeddings({})", "torch.nn.Embedding({}, 64)"]
)
def test_rows_from_vocab_size_leave_out_added_tokens(project, use):
    code = "t = AutoTokenizer.from_pretrained('gpt2')\n" + PAD
    assert [each.split()[:2] for each in found(project, code + use.format("t.vocab_size"))] == [
        ["too-few-rows", "warning"]
    ]
    assert not found(project, code + use.format("len(t)"))


@pytest.mark.parametrize(
    ("code", "is_faulty"),
    [
        ("m(**t(x, max_length=513, truncation=True).to('cuda'))", True),
        ("m(**t(x, max_length=512, truncation=True))", False),
        ("data.map(lambda row: t(row['text'], max_length=1024, padding='max_length'))", True),
        ("ids = t(x, max_length=4096, truncation=True)['input_ids']\nm(ids[:, :512])", False),
        ("count = len(t.encode(x, max_length=4096))", False),
    ],
)
def test_positions_of_a_checkpoint(project, code, is_faulty):
    assert found(project, loading("'roberta-base'") + code) == ["too-few-rows warning 3"] * is_faulty


@pytest.mark.parametrize(("length", "expected"), [(62, []), (63, ["too-few-rows error 2"])])
def test_positions_start_after_the_familys_offset(project, length, expected):
    code = (
        f"m = AutoModel.from_config(RobertaConfig(max_position_embeddings=64))\nm(torch.randint(3, 9, (2, {length})))"
    )
    assert found(project, code) == expected


def test_the_library_may_be_imported_after_another_on_one_line(project):
    code = "t = transformers.AutoTokenizer.from_pretrained('gpt2')\nt.add_tokens(['<a>'])\n"
    code += "transformers.AutoModel.from_pretrained('gpt2')(**t('<a>'))"
    assert [each.rule for each in project.check(f"import os, transformers\n{code}", "m.py").findings] == [
        "too-few-rows"
    ]
