"""No damage to a framework's files may crash its reader."""

import json
from random import Random

import pytest
import yaml

import embedlint
from tests.support.samples import fuxictr, huggingface, keras, tf_ranking

ROUNDS = 120
ODD = (None, True, 0, -1, 1, 2**200, 0.5, "", "x", "..", "\0", "${a.b}", [], {}, [None], [[]], {"config": 1})
FUXICTR = {
    "config/model_config.yaml": yaml.safe_load(fuxictr.MODELS + fuxictr.experiment(feature_specs="[{name: seen}]")),
    "config/dataset_config.yaml": yaml.safe_load(fuxictr.DATASETS),
    "data/shop/feature_map.json": fuxictr.FEATURE_MAP,
    "tuner.yaml": yaml.safe_load(fuxictr.TUNER),
}
SEEDS = {
    "tf-ranking": {"m.yaml": yaml.safe_load(tf_ranking.config(embedding_dim="[8, 8]", **tf_ranking.BAGS))},
    "keras-2": {"m.json": keras.nested(2)},
    "keras-3": {"m.json": keras.nested(3)},
    "keras-encoded": {"m.json": keras.ENCODED},
    "huggingface": {"m.json": huggingface.COMPOSITE | {"decoder": huggingface.BERT}},
    "fuxictr": FUXICTR,
    "fuxictr-mapped": FUXICTR | {"config/dataset_config.yaml": yaml.safe_load(fuxictr.UNLISTED)},
}


def slots(value):
    for key in value.copy() if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def mutate(document, random):
    """Deletes a value, or replaces it with an odd one or with another from the same file."""
    if places := list(slots(document)):
        (owner, key), (donor, other) = random.choice(places), random.choice(places)
        if random.random() < 0.2:
            del owner[key]
        else:
            owner[key] = json.loads(json.dumps(random.choice([donor[other], random.choice(ODD)])))


@pytest.mark.parametrize("name", SEEDS)
def test_mutated_files_never_crash_a_reader(project, name):
    random, tables = Random(name), 0
    for _ in range(ROUNDS):
        documents = json.loads(json.dumps(SEEDS[name]))
        for _ in range(random.randint(1, 4)):
            mutate(random.choice(list(documents.values())), random)
        for path, document in documents.items():
            # FuxiCTR's reader lists the folders beside its project, and pytest's has thousands.
            project.write(f"work/project/{path}", json.dumps(document))
        result = embedlint.report(".", skip_unrecognized=True)
        assert not result.errors, documents
        tables += result.summary.tables
    assert tables > ROUNDS / 4
