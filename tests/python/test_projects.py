"""Sizes that reach a table through calls, modules and config files."""

import json

import pytest

import embedlint

NET = """
    from torch import nn

    class Tower(nn.Module):
        def __init__(self, rows, width=256):
            super().__init__()
            self.ids = nn.Embedding(rows, width)
"""
BY_CONFIG = """
    from torch import nn

    class Ranker(nn.Module):
        def __init__(self, config):
            super().__init__()
            self.ids = nn.Embedding(config["items"], config["width"])
"""
BAG = "from torch import nn\ndef build(width):\n    return nn.EmbeddingBag(10**6, width)  # embedlint: k=100\n"
LOAD = "import yaml\nconfig = yaml.safe_load(open('config.yaml'))\n"


def sizes(project, files):
    """Each table's rows and d, with "~" if they are assumed."""
    for name, text in files.items():
        project.write(name, text)
    result = embedlint.report(".")
    assert not result.errors
    return sorted(f"{'~' * table.size_assumed}{table.rows}x{table.d}" for table in result.tables)


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": "from net import Tower\nTower(50, 8)"},
        {"run.py": "import net as n\ndef make(**k):\n return n.Tower(50, **k)\nmake(width=8)"},
        {"run.py": "from net import Tower\nclass T(Tower):\n def __init__(self):\n  super().__init__(50, 8)"},
        {"pkg/__init__.py": "from net import *", "pkg/run.py": "from . import Tower\nTower(50, 8)"},
        {"src/lib/sizes.py": "W = 8", "run.py": "from lib.sizes import W\nfrom net import Tower\nTower(50, W)"},
        {"a/sizes.py": "W = 8", "b/sizes.py": "W = 9", "a/run.py": "import sizes, net\nnet.Tower(50, sizes.W)"},
        {"run.py": "import sys, net\ngetattr(net, sys.argv[1])(50, 8)"},
        {"config.yaml": "net: {rows: 50, width: 8}", "run.py": LOAD + "import net\nnet.Tower(**config['net'])"},
        {
            "c.toml": "[net]\nwidth = 8",
            "run.py": "import net, tomllib\nfrom pathlib import Path\n"
            "net.Tower(50, tomllib.loads((Path(__file__).parent / 'c.toml').read_text())['net']['width'])",
        },
        {
            "config.yaml": "net: {width: 8}",
            "run.py": LOAD + "import net, pydantic\nclass N(pydantic.BaseModel):\n rows: int = 50\n width: int = 4\n"
            "class C(pydantic.BaseModel):\n net: N\nc = C(**config)\nnet.Tower(c.net.rows, c.net.width)",
        },
        {"run.py": "import net, types\nc = types.SimpleNamespace(w=4)\nc.w = 8\nnet.Tower(50, c.w)"},
        {"c.yaml": "model:\n  class_path: net.Tower\n  init_args: {rows: 50, width: 8}"},
        {"c.yaml": "n: 50\nmodel: {_target_: net.Tower, rows: '${n}', width: 8}"},
        {
            "conf/c.yaml": "model: {_target_: net.Tower, rows: 7, width: 8}",
            "run.py": "import hydra\n@hydra.main('conf', 'c')\ndef main(c):\n"
            " hydra.utils.instantiate(c.model, rows=50)\nmain()",
        },
        {
            "a.gin": "W = 8\nmain.width = %W",
            "run.py": "import gin, net\n@gin.configurable\ndef main(width=4):\n net.Tower(50, width)\n"
            "gin.parse_config_file('a.gin')\nmain()",
        },
        {"c.json": '{"model": {"_target_": "net.Tower", "rows": 50, "width": 8}}'},
        {"run.py": "import enum, net\nclass W(enum.IntEnum):\n SMALL = 8\nnet.Tower(50, W.SMALL.value)"},
        {
            "run.py": "import net\nfrom dataclasses import *\n"
            "from dataclasses import dataclass, field\n@dataclass(frozen=True)\n"
            "class C:\n x: int = field(init=False, default=1)\n n: int\n d: int\n def __post_init__(self):\n"
            "  object.__setattr__(self, 'd', self.d * 2)\nc = C(50, 4)\nnet.Tower(c.n, c.d)"
        },
        {
            "run.py": "import hydra, net\nfrom hydra.core.config_store import ConfigStore\nclass C:\n d = 8\n"
            "ConfigStore.instance().store(name='c', node=C)\n@hydra.main(config_name='c')\n"
            "def main(c):\n net.Tower(50, c.d)\nmain()"
        },
        {"run.py": "import net\nnet.Tower(50, 8)", "tests/test_net.py": "import net\nnet.Tower(2, 3)"},
    ],
)
def test_stated(project, files):
    assert sizes(project, {"net.py": NET, **files}) == ["50x8"]


@pytest.mark.parametrize(
    "script",
    [
        (
            "import argparse\np = argparse.ArgumentParser()\n"
            "p.add_argument('--w', type=int, default='8')\nw = p.parse_args().w"
        ),
        "import os\nw = int(os.getenv('WIDTH', '8'))",
        "import wandb\nwandb.init(config={'w': 8})\nw = wandb.config.w",
        "from absl import flags\nflags.DEFINE_integer('w', 8, '')\nw = flags.FLAGS.w",
        "import click\n@click.command()\n@click.option('--w', default=8)\ndef main(w):\n Tower(50, w)\nmain()\nexit()",
        "import typer\ndef main(w: int = typer.Option(8)):\n Tower(50, w)\ntyper.run(main)\nexit()",
    ],
)
def test_the_default_of_a_flag_is_assumed(project, script):
    last = "" if script.endswith("exit()") else "\nTower(50, w)"
    assert sizes(project, {"net.py": NET, "run.py": f"from net import Tower\n{script}{last}"}) == ["~50x8"]


@pytest.mark.parametrize(
    "script",
    [
        "Tower(50, fetch())",
        "Tower(50, **fetch())",
        "if False:\n Tower(50, 8)",
        (
            "import argparse\np = argparse.ArgumentParser()\np.add_argument('--w', default=0)\n"
            "w = p.parse_args().w\nif w:\n Tower(50, w)"
        ),
    ],
)
def test_a_default_that_a_caller_overrides_is_not_reported(project, script):
    (found,) = sizes(project, {"net.py": NET, "run.py": f"from net import Tower\n{script}"})
    assert found.endswith("xNone")


def test_a_registry_that_decorators_fill_is_followed(project):
    registry = (
        "NETS = {}\ndef register(kind):\n NETS[kind.__name__] = kind\n return kind\n"
        "def build(name):\n return NETS[name](50, 8)"
    )
    net = NET.replace("    class Tower", "    from registry import register\n    @register\n    class Tower")
    run = "import sys, net\nfrom registry import build\nbuild(sys.argv[1])"
    assert sizes(project, {"registry.py": registry, "net.py": net, "run.py": run}) == ["50x8"]


def test_each_config_that_has_the_keys_is_a_model(project):
    files = {
        "net.py": BY_CONFIG,
        "run.py": "import json, sys, net\nnet.Ranker(json.load(open(sys.argv[1])))",
        "configs/a.json": '{"items": 50, "width": 8}',
        "configs/b.json": '{"items": 60, "width": 4}',
        "page.json": '{"width": 800, "height": 600}',
    }
    assert sizes(project, files) == ["~50x8", "~60x4"]


@pytest.mark.parametrize(
    "files",
    [
        {"configs/Ranker.yaml": "items: 50\nwidth: 8", "configs/Other.yaml": "items: 9\nwidth: 4"},
        {"configs/ranker.yml": "model: {width: 8}", "configs/data.yaml": "items: 50"},
        {"settings.py": "ranker_config = {'items': 50, 'width': 8}\nother_config = {'items': 9, 'width': 4}"},
    ],
)
def test_a_class_with_no_caller_takes_the_config_that_is_named_after_it(project, files):
    assert sizes(project, {"net.py": BY_CONFIG, **files}) == ["~50x8"]


def test_lightning_s_command_line_takes_the_model_section(project):
    run = "import net\nfrom lightning.pytorch.cli import LightningCLI\nLightningCLI(net.Tower)"
    assert sizes(project, {"net.py": NET, "run.py": run, "c.yaml": "model: {rows: 50, width: 8}"}) == ["~50x8"]


def test_a_flag_of_another_subproject_gives_no_number(project):
    flags = "import argparse\nargparse.ArgumentParser().add_argument('--width', default=8)"
    assert sizes(project, {"a/net.py": BY_CONFIG, "b/main.py": flags}) == ["NonexNone"]
    assert sizes(project, {"a/main.py": flags}) == ["~Nonex8"]


def test_unrelated_configs_that_disagree_give_no_number(project):
    files = {"net.py": BY_CONFIG, "a.yaml": "width: 8", "b.yaml": "width: 4"}
    assert sizes(project, files) == ["NonexNone"]


def test_a_pairing_in_the_settings_is_stated(project):
    files = {"net.py": BY_CONFIG, "a.yaml": "items: 50\nwidth: 8", "b.yaml": "items: 9\nwidth: 4"}
    assert sizes(project, files | {"embedlint.toml": "[configs]\nRanker = 'a.yaml'"}) == ["50x8"]


def test_a_table_is_named_by_its_attribute_path(project):
    both = (
        "class Both(nn.Module):\n def __init__(self):\n  self.user = Tower(50, 8)\n"
        "  self.items = nn.ModuleList([Tower(60, 8)])"
    )
    project.write("net.py", NET)
    project.write("both.py", f"from torch import nn\nfrom net import Tower\n{both}")
    assert [(table.model, table.name) for table in embedlint.report(".").tables] == [
        ("Both", "user.ids"),
        ("Both", "items.0.ids"),
    ]


def test_a_size_from_the_data_is_printed_as_it_is_written(project):
    project.write(
        "m.py", "from torch import nn\ndef build(log):\n n = log.user.max() + 1\n nn.Embedding(n, 8, padding_idx=n)"
    )
    (finding,) = embedlint.check(".").findings
    assert (finding.rule, finding.severity) == ("padding-out-of-range", "error")
    assert "`log.user.max() + 1`" in finding.message


def test_a_length_is_another_symbol_once_the_vocabulary_may_have_changed(project):
    code = "from torch import nn\ndef build(v):\n n = len(v)\n v.add('pad')\n nn.Embedding(len(v), 8, padding_idx=n)"
    assert project.findings(code, "m.py") == []


@pytest.mark.parametrize(
    ("more", "other", "is_fixed"),
    [
        ("", "", True),
        ("\nfrom torch import nn\nnn.Linear(config['width'], 1)", "", True),
        ("\nfrom torch import nn\nnn.Embedding(9, config['width'])", "", False),
        ("\nimport numpy\nnumpy.zeros(config['width'])", "", False),
        ("", LOAD + "serve(config['width'])", False),
    ],
)
def test_a_fix_edits_the_config_only_if_every_reader_can_follow(project, more, other, is_fixed):
    config = project.write("config.yaml", "width: 16  # tuned\n")
    project.write("bag.py", BAG)
    project.write("run.py", f"{LOAD}from bag import build\nbuild(config['width']){more}")
    project.write("serve.py", other)
    project.run("check", "--fix", "--unsafe-fixes", ".")
    assert config.read_text() == f"width: {46 if is_fixed else 16}  # tuned\n"


def test_a_notebook_is_fixed_in_the_value_s_own_bytes(project):
    cells = [["%matplotlib inline\n", "W = 16"], ["print 'old'"], ["from bag import build\n", "build(W)"]]
    text = json.dumps({"cells": [{"cell_type": "code", "source": each} for each in cells], "nbformat": 4}, indent=1)
    notebook = project.write("try.ipynb", text)
    project.write("bag.py", BAG)
    assert "try.ipynb:cell 1:2:5" in project.run("check", ".").out
    project.run("check", "--fix", "--unsafe-fixes", ".")
    assert notebook.read_text() == text.replace("W = 16", "W = 46")


def test_a_broken_config_is_a_finding_of_the_model_that_loads_it(project):
    project.write("net.py", NET)
    project.write("run.py", LOAD + "import net\nnet.Tower(50, config['width'])")
    assert "invalid-config error 1" in project.findings("width: 8: 9\n", "config.yaml")


def test_what_the_bound_on_configs_cuts_off_is_unresolved(project):
    files = {f"configs/{rows}.json": json.dumps({"items": rows, "width": 8}) for rows in range(1, 131)}
    found = sizes(
        project, files | {"net.py": BY_CONFIG, "run.py": "import json, net\nnet.Ranker(json.load(open(input())))"}
    )
    assert (len(found), found.count("NonexNone")) == (101, 1)


def test_a_baseline_of_version_1_knows_the_tables_of_a_list(project):
    entry = {"rule": "padding-out-of-range", "path": "m.py", "table": "parts[1]", "severity": "error"}
    project.write("old.json", json.dumps({"version": 1, "findings": [entry]}))
    code = (
        "from torch import nn\nclass M(nn.Module):\n def __init__(self):\n"
        "  self.parts = [nn.Embedding(n, 4, 5) for n in (9, 5)]"
    )
    assert project.findings(code, "m.py") == ["padding-out-of-range error 4"]
    assert project.findings(code, "m.py", baseline="old.json") == []


def test_a_large_project_does_not_follow_its_much_used_names(project, monkeypatch):
    monkeypatch.setattr("embedlint.python.reach._MOST_IMPORTERS", 2)
    users = {f"use_{width}.py": f"from net import Tower\nTower(50, {width})" for width in (4, 8, 16)}
    own = "from torch import nn\nfrom net import Tower\n"
    own += "class M(Tower):\n def __init__(self):\n  self.e = nn.Embedding(7, 2)"
    files = {"net.py": NET, "own.py": own, **users}
    assert sizes(project, files) == ["50x16", "50x4", "50x8", "7x2"]
    monkeypatch.setattr("embedlint.python.reach._LARGE_PROJECT", 4)
    assert sizes(project, files) == ["7x2", "NonexNone"]


@pytest.mark.parametrize("bases", ["", "(library.Settings)"])
def test_the_class_values_of_a_config_with_no_caller_are_only_assumed(project, bases):
    config = f"import library\nfrom torch import nn\nclass Config{bases}:\n rows: int = 20\n"
    model = "class M(nn.Module):\n def __init__(self, config: Config):\n  self.e = nn.Embedding(config.rows, 4)"
    assert sizes(project, {"m.py": config + model}) == ["~20x4"]


@pytest.mark.parametrize(
    "before",
    [
        'TEXT = """\nclass Other:\n    pass\n    """\n',
        'def usage():\n    return """\nclass Other:\n    pass\n    """\n',
        "def total(\n    a,\n):\n    return [\na,\n]\n",
        "def short(): return 1\n# A remark.\n@staticmethod\ndef decorated(): ...\n",
    ],
)
def test_unindented_lines_within_a_definition_hide_no_caller(project, before):
    factory = (
        f"from net import Tower\n{before}def make(width):\n    '''Builds.\n\nIt.'''\n    return Tower(50, width)\n"
    )
    assert sizes(project, {"net.py": NET, "factory.py": factory, "run.py": "from factory import make\nmake(8)"}) == [
        "50x8"
    ]
