"""A real local Spark gets the numbers that DuckDB gets."""

import os
import random
import shutil
from dataclasses import asdict

import pytest

from embedlint.evidence.data.engine import EngineOptions, open_engine
from embedlint.evidence.data.selection import Declared


@pytest.fixture(scope="module")
def spark():
    pytest.importorskip("sqlglot")
    pyspark = pytest.importorskip("pyspark.sql")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java")
    with open_engine(EngineOptions("spark", "local[2]")) as engine:
        # For so few rows, compiling each query takes far longer than running it.
        session = pyspark.SparkSession.active()
        session.conf.set("spark.sql.codegen.wholeStage", "false")
        session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
        session.conf.set("spark.sql.shuffle.partitions", "2")
        yield engine


@pytest.fixture
def agree(spark, measure):
    def check(path, **selection):
        expected, got = measure(path, **selection), measure(path, engine=spark, **selection)
        assert set(got) == set(expected)
        for name, column in expected.items():
            for figure, value in asdict(column).items():
                assert asdict(got[name])[figure] == (pytest.approx(value) if isinstance(value, float) else value), (
                    figure
                )
        return set(got)

    return check


def test_parquet(write, agree):
    rng = random.Random(0)
    bags = [[int(40 ** rng.random()) - 1 for _ in range(rng.choice([0, 1, 2, 3, 200]))] for _ in range(300)]
    bags += [None, [None, 5]]
    path = write(
        "day[1].parquet",
        user=[rng.choice([None, 1.0, 2.0, 2.0**40]) for _ in bags],
        clicks=bags,
        click_weights=[bag and [rng.choice([0.5, 2.0]) for _ in bag] for bag in bags],
    )
    assert agree(path, features=[Declared("user"), Declared("clicks", n=50, k=200, padding=0)]) == {"user", "clicks"}


def test_csv(write, agree):
    path = write("a.csv", 'id;tags;price\n1;"a|b;""c|a";0.5\n1.0;b | a;1\n;;\nNA;;2\n\n18446744073709551615;a|b;3\n')
    assert agree(path) == {"id", "tags"}


def test_json(write, agree):
    path = write("a.jsonl", user=[{"name": "a"}, {"name": 1}, None], printed=["[1, 2]", "[2, None]", "[]"])
    assert agree(path) == {"user.name", "printed"}


def test_a_local_master_keeps_to_loopback(spark):
    from pyspark.sql import SparkSession

    context = SparkSession.active().sparkContext
    assert (context.getConf().get("spark.driver.bindAddress"), context.uiWebUrl) == ("127.0.0.1", None)
