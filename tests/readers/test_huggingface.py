import json

import pytest

BERT = {"model_type": "bert", "vocab_size": 1000, "hidden_size": 64, "pad_token_id": 0}
GPT2 = {"model_type": "gpt2", "vocab_size": 1000, "n_embd": 64}
VISION = {"model_type": "clip_vision_model", "vocab_size": 32000, "hidden_size": 16}
COMPOSITE = {**BERT, "model_type": "llava", "dtype": "bfloat16", "text_config": GPT2, "vision_config": VISION}


def check(project, config):
    return project.check(json.dumps(config, indent=1), "config.json")


def shapes(project, config):
    return [(table.name, table.rows, table.d, table.bytes) for table in check(project, config).tables]


@pytest.mark.parametrize(
    ("config", "rows", "d", "size"),
    [
        (BERT, 1000, 64, 256_000),
        (GPT2 | {"torch_dtype": "float16"}, 1000, 64, 128_000),
        ({"model_type": "t5", "vocab_size": 1000, "d_model": 32, "torch_dtype": None}, 1000, 32, 128_000),
        (BERT | {"model_type": "albert", "embedding_size": 8}, 1000, 8, 32_000),
        (BERT | {"model_type": "olmo", "embedding_size": 1024}, 1000, 64, 256_000),
        (BERT | {"model_type": "opt", "word_embed_proj_dim": 16}, 1000, 16, 64_000),
        (BERT | {"model_type": "idefics", "additional_vocab_size": 2}, 1002, 64, 256_512),
    ],
)
def test_the_token_table(project, config, rows, d, size):
    assert shapes(project, config) == [("tokens", rows, d, size)]


def test_a_wide_network_is_not_over_provisioned(project):
    assert not check(project, BERT | {"vocab_size": 250_000, "hidden_size": 8192}).findings


def test_a_wrapper_has_only_its_text_models_table(project):
    assert shapes(project, COMPOSITE) == [("text_config.tokens", 1000, 64, 128_000)]


def test_an_encoder_and_a_decoder_have_a_table_each(project):
    found = shapes(project, {"model_type": "encoder-decoder", "encoder": BERT, "decoder": GPT2})
    assert [shape[0] for shape in found] == ["encoder.tokens", "decoder.tokens"]


def test_sizes_left_to_class_defaults_are_unresolved(project):
    assert check(project, {"model_type": "llava", "text_config": {"model_type": "llama"}}).summary.unresolved == 1


@pytest.mark.parametrize(
    "config",
    [
        {"model_type": "bpe", "vocab_size": 8000},
        {"model_type": "resnet", "embedding_size": 64},
        {"model_type": "wav2vec2", "vocab_size": 32, "hidden_size": 768},
    ],
)
def test_configs_with_no_table(project, config):
    assert shapes(project, config) == []


@pytest.mark.parametrize(
    ("config", "severities"),
    [
        (BERT | {"pad_token_id": 1000}, ["error"]),
        (BERT | {"pad_token_id": -1001}, ["error"]),
        (BERT | {"pad_token_id": -1, "bos_token_id": -1, "eos_token_id": [1, 999], "image_token_id": 1000}, []),
        (BERT | {"pad_token_id": 1000, "auto_map": {"AutoModel": "own.Model"}}, ["warning"]),
        (BERT | {"eos_token_id": [1, 1000]}, ["warning"]),
        (GPT2 | {"bos_token_id": 50256, "eos_token_id": 50256}, ["warning"]),
        (GPT2 | {"pad_token_id": 1000}, ["warning"]),
        (GPT2 | {"pad_token_id": -5000}, []),
    ],
)
def test_only_an_id_that_stops_the_model_loading_is_an_error(project, config, severities):
    found = [(finding.rule, finding.severity) for finding in check(project, config).findings]
    assert found == [("padding-out-of-range", severity) for severity in severities]


def test_a_broken_config_is_not_skipped(project):
    result = project.check(json.dumps(BERT)[:-1], "config.json", skip_unrecognized=True)
    assert [finding.rule for finding in result.findings] == ["invalid-config"]
