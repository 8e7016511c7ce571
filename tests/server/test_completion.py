from pathlib import Path

import pytest
from pygls.workspace import PositionCodec

from embedlint.server.completion import completions
from embedlint.server.document import Document

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/recommender.yaml"
TABLES = "tables:\n  items: {d: 8}\n  'a, b': {d: 8}\n"


def offered(text, name="m.yaml"):
    """By label, the text once that item is taken. `|` is the cursor."""
    document = Document(name, name, text.replace("|", ""), PositionCodec())
    items = completions(document, document.position_at(text.index("|")))
    return {item.label: applied(document, item.text_edit) for item in items}


def applied(document, edit):
    return document.spliced(*map(document.offset_at, (edit.range.start, edit.range.end)), edit.new_text).text


@pytest.mark.parametrize(
    ("text", "some", "none"),
    [
        ("features:\n  a:\n    n: 5\n    |\n" + TABLES, "k hotness table d", "n vocab_size rows"),
        ("features:\n  a:\n    Vocab-Size: 5\n    d: 4\n    ro|", "rows s k", "n d"),
        ("features:\r\n  a:\r\n    |\r\n", "n", "rows"),
        ("\ufefffeatures:\n  - name: a\n    n: 5\n  - |\n", "name n", "rows"),
        ("features:\n  a: {n: 5, |}\n", "k", "n"),
        ("features:\n  a: {n: 5, po|\n" + TABLES, "pooling", "n"),
        ("features:\n  a: {n: 5, |}\n  b: {{{\n", "k", "n"),
        ("job:\n  model:\n    tables:\n      t:\n        d: 4\n        |\n", "s rows tie", "d n"),
        ("a: 1\n---\ntables:\n  t: {d: 4, s: |}\n", "fp32 bf16 int8", "d sum"),
        ("features:\n  a:\n    n: 5\n    combiner: |\n", "sum none", "fp32"),
        ("features:\n  a: {n: 5, hashed: t|}\n", "true false", "sum"),
        ("features:\n  a: {n: 5}\n  b: {n: 5}\ntables:\n  t: {d: 4, features: [a, |]}\n", "b", "t d"),
        ("features:\n  a: {n: 5}\ntables:\n  t:\n    d: 4\n    features:\n      - |\n", "a", "t d"),
        ("features:\n  a: {n: 5}\n|", "tables embedlint", "features n"),
        (TABLES + "embedlint:\n  |", "backend budget", "d"),
        (TABLES + "embedlint: {backend: |}", "torch fbgemm", "adam"),
    ],
)
def test_what_is_offered(text, some, none):
    labels = offered(text).keys()
    assert labels >= set(some.split()) and not labels & set(none.split())


@pytest.mark.parametrize(
    "text",
    [
        "|",
        "jobs:\n  build:\n    |\n",
        "name: store\nfeatures:\n  a:\n    kind: x\n    |\n",
        "features:\n  a: {n: 5}\n  |\n",
        "features:\n  a: {n: 5}  # k|\n",
        "features:\n  a: {n: 5, description: 'the |'}\n",
        "features:\n  a: {n: |}\n",
        TABLES + "trainer:\n  |\n",
    ],
)
def test_nothing_is_offered_elsewhere(text):
    assert not offered(text)


def test_table_names_are_quoted_where_they_need_it():
    text = "features:\n  a: {n: 5, table: it|}\n" + TABLES
    assert offered(text) == {"items": text.replace("it|", "items"), "a, b": text.replace("it|", '"a, b"')}


@pytest.mark.parametrize(
    ("name", "typed", "label", "written"),
    [
        ("m.yaml", "hot|", "hotness", "hotness: "),
        ("m.yaml", "h|ot: 3", "hotness", "hotness: 3"),
        ("m.json", '"ha|"', "hashed", '"hashed": '),
        ("m.json", '"hashed": |', "true", '"hashed": true'),
        ("m.json", '"pooling":"|"', "mean", '"pooling":"mean"'),
    ],
)
def test_what_is_written(name, typed, label, written):
    text = '{"features": {"a": {"n": 5, %s}}}'
    assert offered(text % typed, name)[label] == text % written


def test_keys_carry_their_meaning():
    document = Document("m.yaml", "m.yaml", "tables:\n  t: {d: 4, }", PositionCodec())
    items = completions(document, document.position_at(len(document.text) - 1))
    assert len(items) > 10 and all(item.documentation for item in items)


def test_no_place_in_a_half_typed_model_raises():
    text = EXAMPLE.read_text()
    assert sum(bool(offered(text[:cut] + "|")) for cut in range(len(text))) > 100
