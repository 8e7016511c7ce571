"""Copies, containers, properties and `with`: a size that is stated is the one that Python gives."""

import sys
from types import ModuleType

import pytest

from embedlint.api import read_models

HEAD = "import copy, collections, dataclasses, functools\nimport numpy as np\n"
RECORD = "@dataclasses.dataclass\nclass C:\n n: int\nc = C(5)\n"
CACHED = "class C:\n base = 5\n @functools.cached_property\n def n(self): return self.base\nc = C()\n"
MANAGER = """
class C:
    n = 5
    def __enter__(self):
        self.n = 9
        return 100
    def __exit__(self, *error):
        self.n = 7
c = C()
"""


def rows_of(project, code):
    project.write("m.py", f"{HEAD}from torch import nn\n{code}\nnn.Embedding(n, 4)\n")
    [table] = [table for model in read_models("m.py") for table in model.tables]
    return table.rows


@pytest.fixture
def real_n(monkeypatch):
    """Runs the code, and gives its `n`."""
    module = ModuleType("sample")
    monkeypatch.setitem(sys.modules, "sample", module)

    def run(code):
        exec(HEAD + code, vars(module))
        return module.n

    return run


@pytest.mark.parametrize(
    "code",
    [
        "from copy import deepcopy as clone\na = {'x': {'n': 5}}\nb = clone(a)\nb['x']['n'] = 9\nn = a['x']['n']",
        "deepcopy_of = {'x': {'n': 5}}\nb = copy.copy(deepcopy_of)\nb['x']['n'] = 9\nn = deepcopy_of['x']['n']",
        RECORD + "d = dataclasses.asdict(c)\nd['n'] = 9\nn = c.n",
        RECORD + "d = dataclasses.asdict(c)\nc.n = 9\nn = d['n']",
        RECORD + "vars(c)['n'] = 9\nn = c.n",
        "a = tuple([5])\nb = a\na += (6,)\nn = len(b)",
        "a = (5,) + (6,)\nb = a\na += (7,)\nn = len(b)",
        "n = 5 if isinstance(tuple([1]), tuple) else 9",
        "n = 5 if isinstance((1, 2)[1:], tuple) else 9",
        "n = 5 if isinstance((1,) * 2, tuple) else 9",
        "n = 5 if isinstance(copy.deepcopy((1, 2)), tuple) else 9",
        "n = 5 if isinstance(list((1, 2)), list) else 9",
        "n = 5 if isinstance({1, 2}, dict) else 9",
        "n = 5 if isinstance({1, 2}.copy(), dict) else 9",
        "n = 5 if isinstance(np.array([1, 2]), list) else 9",
        CACHED + "c.n = 9\nn = c.n",
        CACHED + "c.n\nc.base = 9\nn = c.n",
        MANAGER + "with c as given:\n n = c.n + given",
        MANAGER + "with c:\n pass\nn = c.n",
    ],
)
def test_the_size_is_the_real_one(project, real_n, code):
    rows = rows_of(project, code)
    assert (rows.value, rows.assumed) == (real_n(code), None)


@pytest.mark.parametrize(
    "code",
    [
        "n = (np.array([5, 6, 7])[1:] * 2)[0]",
        "n = (np.array([5, 6]).copy() * 2)[0]",
        "a = np.array([5, 6])\na += [1, 1]\nn = a[0]",
        "v = collections.defaultdict(lambda: len(v) + 1)\nv['a'], v['b'], v.get('c'), v['a']\nn = v['b'] + len(v)",
        "n = 5 if type({1, 2}) == dict else 9",
        "n = 5 if type(np.array([1, 2])) == list else 9",
        "P = collections.namedtuple('P', 'a')\nn = 5 if isinstance(P(1), tuple) else 9",
    ],
)
def test_the_size_is_unknown_or_the_real_one(project, real_n, code):
    assert rows_of(project, code).value in (None, real_n(code))


@pytest.mark.parametrize(
    "code",
    [
        "d = {'a': 1}\nkeys = d.keys()\nd['b'] = 2\nn = len(keys)",
        "d = {'a': 1}\nbox = [d.values()]\nd['a'] = 2\nn = sum(box[0])",
        "pairs = zip([1, 2], [3, 4])\nlist(pairs)\nn = 1 + len(list(pairs))",
        "def twice(each):\n return sum(each) + sum(each)\nn = twice(x for x in (2, 3))",
        "def count():\n yield 4\nmade = count()\nlist(made)\nn = 1 + sum(made)",
        "a = [1]\nlater = enumerate(a)\na.append(2)\nn = len(dict(later))",
        "back = reversed([1, 2])\nlist(back)\nn = 1 + len(list(back))",
    ],
)
def test_a_stored_view_or_iterator_states_no_wrong_size(project, real_n, code):
    rows = rows_of(project, code)
    assert rows.assumed or rows.value in (None, real_n(code))


@pytest.mark.parametrize("convert", ["to_container", "to_object", "create"])
def test_omegaconf_converts_to_a_copy(project, convert):
    code = f"from omegaconf import OmegaConf\na = OmegaConf.create({{'x': {{'n': 5}}}})\nb = OmegaConf.{convert}(a)\n"
    assert rows_of(project, code + "b['x']['n'] = 9\nn = a.x.n").value == 5


@pytest.mark.parametrize("digits", [400, 1200])
def test_a_huge_literal_in_text_is_unknown(project, digits):
    assert rows_of(project, f"n = eval('{'9' * digits}')").value is None


def test_a_long_literal_in_text_is_not_cut_short(project):
    assert rows_of(project, f"n = len(eval('{'1,' * 600}'))").value in (None, 600)


def test_a_cached_property_builds_its_table_once(project):
    code = "class M(nn.Module):\n @functools.cached_property\n def e(self): return nn.Embedding(5, 4)\n"
    project.write("m.py", f"{HEAD}from torch import nn\n{code} def forward(self, x): return self.e(x) + self.e(x)\nM()")
    assert [table.name for model in read_models("m.py") for table in model.tables] == ["e"]


def test_a_deep_copy_of_a_table_is_a_further_table(project):
    code = (
        "class M(nn.Module):\n def __init__(self):\n  self.a = nn.Embedding(5, 4)\n  self.b = copy.deepcopy(self.a)\n"
    )
    project.write("m.py", f"{HEAD}from torch import nn\n{code}  self.b.requires_grad_(False)")
    [model] = read_models("m.py")
    assert [(table.name, table.rows.value, table.frozen) for table in model.tables] == [("a", 5, False), ("b", 5, True)]
