import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from embedlint.cli.main import run

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["text", "word2vec"])
def test_an_example_prints_what_its_readme_shows(name, tmp_path, monkeypatch, capsys):
    if name == "word2vec":
        pytest.importorskip("torch")
    monkeypatch.chdir(shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns("build")))
    monkeypatch.delenv("COLUMNS", raising=False)
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", Path("README.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(steps) >= 3
    for command, shown in steps:
        program, *arguments = shlex.split(command)
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
        else:
            assert run(arguments) == 0
            assert shown.replace("...\n", "") in capsys.readouterr().out
