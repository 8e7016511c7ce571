"""Commits that make `embedlint check .` newly fail, each as the files before it and its changes."""

import json
import subprocess

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
FINE, UNDER = "features: {a: {n: 1M, k: 100, d: 64}}\n", "features: {a: {n: 1M, k: 100, d: 8}}\n"
RULE = "summary: Wide.\nseverity: error\nscope: table\ncases: [{when: d > %d, at: d, message: Too wide.}]\n"
TOWER = "e: {num_embeddings: '${data.n}', embedding_dim: 8, padding_idx: 9}\n"
HYDRA = {
    "conf/config.yaml": "defaults: [model: tower, data: large]\n",
    "conf/experiment/quick.yaml": "# @package _global_\ndefaults: [/config, override /data: small]\n",
    "conf/model/tower.yaml": TOWER,
    "conf/data/large.yaml": "n: 1000\n",
    "conf/data/small.yaml": "n: 10\n",
}
OVERRIDDEN = {
    "conf/config.yaml": "defaults: [base, larger]\n",
    "conf/base.yaml": "e: {num_embeddings: 9, embedding_dim: 8, padding_idx: 9}\n",
    "conf/larger.yaml": "e: {num_embeddings: 10}\n",
}
FUXICTR = {
    "config/model_config.yaml": "one: {model: DeepFM, dataset_id: shop, embedding_dim: 16}\n",
    "config/dataset_config.yaml": "shop:\n  data_root: ../data/\n  feature_cols:\n"
    "  - {name: user, active: true, dtype: str, type: categorical, vocab_size: 900}\n",
}
BERT = {
    "bert/config.json": json.dumps({"model_type": "bert", "vocab_size": 3, "hidden_size": 12}),
    "bert/vocab.txt": "a\nb\nc\n",
    "embedlint.toml": "fail-on = 'warning'",
}
MEASURED = {"n": 10**6, "k": 100, "t": 0, "sequence": False, "samples": 10**5, "nonempty_lookups": 10**5, "max_k": 100}
MEASURED |= {"estimated_bits": 30, "long_lookup_bits": 30}
EVIDENCE = json.dumps({"version": 2, "models": [{"features": {"a": MEASURED}}]})
NET = "import torch.nn as nn\nclass Net(nn.Module):\n    def __init__(self, n=10):\n        super().__init__()\n"
NET += "        self.e = nn.Embedding(n, 8, padding_idx=9)\n"
GIN = "import gin\nfrom net import Net\n@gin.configurable\ndef train(n):\n    Net(n)\n"
GIN += "gin.parse_config_file('sizes.gin')\ntrain()\n"
TOML = "import tomllib\nfrom net import Net\nNet(tomllib.load(open('sizes.toml', 'rb'))['n'])\n"
COMPUTED_NAME = "import yaml\nfrom net import Net\nname = 'sm' + 'all'\n"
COMPUTED_NAME += "Net(yaml.safe_load(open(f'conf/{name}.yaml'))['features']['a']['n'])\n"
CALLER = {"net.py": NET, "sizes.py": "N = 10\n", "train.py": "from net import Net\nfrom sizes import N\nNet(N)\n"}
HELPER = {"net.py": NET, "pick.py": "def pick(a, b):\n    return b\n"}
HELPER["train.py"] = "from net import Net\nfrom pick import pick\nNet(pick(9, 10))\n"
TARGET = {"net.py": NET, "conf/model.yaml": "_target_: net.Net\nn: 10\n"}


def notebook(code):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": [code]}
    return json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]})


BREAKING = {
    "constant in another module": (CALLER, {"sizes.py": "N = 9\n"}),
    "class that a script builds": (CALLER, {"net.py": NET.replace("=9", "=10")}),
    "helper function": (HELPER, {"pick.py": "def pick(a, b):\n    return a\n"}),
    "class that a config builds": (TARGET, {"net.py": NET.replace("=9", "=10")}),
    "deleted caller": (
        CALLER | {"net.py": NET.replace("=10", "=9"), "embedlint.toml": "fail-on = 'warning'"},
        {"train.py": None},
    ),
    "gin binding": ({"net.py": NET, "train.py": GIN, "sizes.gin": "train.n = 10\n"}, {"sizes.gin": "train.n = 9\n"}),
    "TOML value": ({"net.py": NET, "train.py": TOML, "sizes.toml": "n = 10\n"}, {"sizes.toml": "n = 9\n"}),
    "native model that code loads by a computed name": (
        {"net.py": NET, "train.py": COMPUTED_NAME, "conf/small.yaml": "features: {a: {n: 10, d: 4}}"},
        {"conf/small.yaml": "features: {a: {n: 9, d: 4}}"},
    ),
    "notebook": ({"net.py": NET}, {"try.ipynb": notebook("from net import Net\nNet(9)")}),
    "constant that a notebook imports": (
        {"net.py": NET, "sizes.py": "N = 10\n", "try.ipynb": notebook(CALLER["train.py"])},
        {"sizes.py": "N = 9\n"},
    ),
    "native model that code reads": (
        {"net.py": NET, "m.yaml": "tables: {a: {rows: 10, d: 8}}"}
        | {
            "train.py": "import yaml\nfrom net import Net\nNet(yaml.safe_load(open('m.yaml'))['tables']['a']['rows'])\n"
        },
        {"m.yaml": "tables: {a: {rows: 9, d: 8}}"},
    ),
    "lower budget": ({"m.yaml": FINE, "embedlint.toml": "budget = '1GiB'"}, {"embedlint.toml": "budget = '1MiB'"}),
    "new settings": ({"m.yaml": FINE}, {"pyproject.toml": "[tool.embedlint]\nbudget = '1MiB'"}),
    "broken settings": ({"m.yaml": FINE, "embedlint.toml": ""}, {"embedlint.toml": "budget = "}),
    "deleted settings": (
        {"a/m.yaml": UNDER, "embedlint.toml": "ignore = ['under-provisioned']"},
        {"embedlint.toml": None},
    ),
    "no longer excluded": (
        {"m.yaml": FINE, "a/m.yaml": UNDER, "embedlint.toml": "exclude = ['a/']"},
        {"embedlint.toml": ""},
    ),
    "lower fail-on": ({"m.yaml": "features: {a: {n: 1M, d: 512}}"}, {"embedlint.toml": "fail-on = 'warning'"}),
    "stricter rule": (
        {"m.yaml": FINE, "embedlint.toml": "rule-dirs = ['rules']", "rules/wide.yaml": RULE % 99},
        {"rules/wide.yaml": RULE % 9},
    ),
    "deleted rule folder": (
        {"m.yaml": FINE, "embedlint.toml": "rule-dirs = ['rules']", "rules/wide.yaml": RULE % 99},
        {"rules/wide.yaml": None},
    ),
    "damaged evidence": ({"m.yaml": FINE}, {"m.yaml.evidence.json": "{"}),
    "deleted evidence": ({"m.yaml": UNDER, "m.yaml.evidence.json": EVIDENCE}, {"m.yaml.evidence.json": None}),
    "value that an experiment selects": (HYDRA, {"conf/data/small.yaml": "n: 9\n"}),
    "syntax error in a Hydra value": (HYDRA, {"conf/data/small.yaml": "n: [\n"}),
    "file that is no longer read": (OVERRIDDEN, {"conf/config.yaml": "defaults: [base]\n"}),
    "deleted override": (OVERRIDDEN, {"conf/larger.yaml": None}),
    "deleted head": (OVERRIDDEN, {"conf/config.yaml": None}),
    "head that lets go of a part": (OVERRIDDEN, {"conf/config.yaml": "x: 1\n"}),
    "suppression that is no longer needed": (
        OVERRIDDEN
        | {"conf/base.yaml": "# embedlint: ignore[padding-out-of-range]\n" + OVERRIDDEN["conf/base.yaml"]}
        | {
            "conf/config.yaml": "defaults: [base]\n",
            "conf/larger.yaml": "e: {}",
            "embedlint.toml": "fail-on = 'warning'",
        },
        {"conf/config.yaml": "defaults: [base, _self_]\ne: {num_embeddings: 10}\n"},
    ),
    "syntax error in a FuxiCTR data set": (FUXICTR, {"config/dataset_config.yaml": "shop: [\n"}),
    "longer vocabulary": (BERT, {"bert/vocab.txt": "a\nb\nc\nd\n"}),
    "added token": (BERT, {"bert/added_tokens.json": '{"[NEW]": 3}'}),
}


def stage(project, files):
    for name, text in files.items():
        if text is None:
            subprocess.run(["git", "rm", "-q", name], check=True)
        else:
            project.write(name, text)
    subprocess.run(["git", "add", "-A"], check=True)


def start_repository(project, files):
    subprocess.run(["git", "init", "-q"], check=True)
    stage(project, files)
    subprocess.run([*GIT, "commit", "-qm", "Start", "--no-verify"], check=True)
