"""`project` is an empty working folder in which a test writes files and runs embedlint as a user would."""

import json
import os
import shutil
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import embedlint
from embedlint.cli.main import run

ROOT = Path(__file__).resolve().parent.parent
os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.register_profile("long", deadline=None, database=None, max_examples=5_000)
settings.load_profile("seeded")


INTEGRATION_FOLDERS = (ROOT / "tests/integration", ROOT / "tests/evidence/data")  # the second runs DuckDB and Spark


def pytest_ignore_collect(collection_path, config):
    """The quick tests need not wait for torch and Spark to be imported."""
    return (config.option.markexpr == "not integration" and collection_path in INTEGRATION_FOLDERS) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests in those folders, and those whose `editor` fixture starts a language server."""
    for item in items:
        if "editor" in item.fixturenames or any(map(item.path.is_relative_to, INTEGRATION_FOLDERS)):
            item.add_marker(pytest.mark.integration)


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Project:
    def __init__(self, folder, capsys):
        self.folder = folder
        self._capsys = capsys

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def run(self, *arguments):
        self._capsys.readouterr()
        try:
            code = run([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Run(code, *self._capsys.readouterr())

    def check(self, content, name="m.yaml", **options):
        """The result, with tables, for one file."""
        self.write(name, content)
        result = embedlint.report(name, **options)
        assert not [error for error in result.errors if "fault in embedlint" in error]
        return result

    def findings(self, content, name="m.yaml", **options):
        """Each as "rule severity line"."""
        result = self.check(content, name, **options)
        assert not result.errors
        return [f"{finding.rule} {finding.severity} {finding.line}" for finding in result.findings]


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, tmp_path, monkeypatch):
    """No test touches the user's own cache."""
    folder = tmp_path_factory.getbasetemp() / "caches" / tmp_path.name
    folder.mkdir(parents=True)
    monkeypatch.setenv("EMBEDLINT_CACHE_DIR", str(folder))
    return folder


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    """A check reads the whole project around it, so none runs in this repository unless its test asks for that."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return Project(tmp_path, capsys)


@pytest.fixture
def examples(project):
    """A copy of examples/ in the working folder, so that checking one does not read this whole repository."""
    return shutil.copytree(ROOT / "examples", project.folder / "examples")
