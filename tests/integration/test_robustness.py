"""Limits, and machines that misbehave, through the real command."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from embedlint.core.files import MAX_FILE_BYTES

UNDER = "features: {a: {n: 1M, k: 100, d: 8}}\n"
FIX = ("check", "--fix", "--unsafe-fixes")
# A model in each syntax, and the start of a comment.
SYNTAXES = {
    "m.yaml": ("features: {a: {n: 1M, d: 8}}\n", "#"),
    "m.json": ('{"num_embeddings": 1000, "embedding_dim": 8}\n', " "),
    "m.py": ("import torch\ntorch.nn.Embedding(1000, 8)\n", "#"),
    "m.config": (
        'feature_configs { id_feature { feature_name: "a" num_buckets: 1000 embedding_dim: 8 value_dim: 1 } }\n'
        'model_config { feature_groups { group_name: "g" feature_names: "a" group_type: DEEP } }\n',
        "#",
    ),
}


def embedlint(*arguments, limits=(), **options):
    def cap():
        for kind, most in ((resource.RLIMIT_DATA, 2**31), (resource.RLIMIT_CPU, 60), *limits):
            resource.setrlimit(kind, (most, most))

    # pytest loads readline, which sets COLUMNS behind `os.environ`'s back, so an inherited one would wrap the output.
    options = {"stdout": subprocess.PIPE, "env": os.environ} | options
    done = subprocess.run(["embedlint", *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=cap, **options)
    assert "Traceback" not in done.stderr and "fault in embedlint" not in done.stderr
    return done


def as_ordinary_user(*arguments):
    """Root may read and write anything, so it gives up that power first."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    return subprocess.run([*drop, "embedlint", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("name", SYNTAXES)
@pytest.mark.parametrize("extra", [0, 1])
def test_the_limit_on_a_file(project, name, extra):
    model, filler = SYNTAXES[name]
    limit = 8 * 2**20 if name == "m.py" else MAX_FILE_BYTES  # docs/python.md gives Python a lower one
    project.write(name, model.ljust(limit + extra, filler).encode())
    done = embedlint(name)
    os.remove(name)
    assert (done.returncode, f"{limit >> 20} MiB" in done.stdout) == (extra, bool(extra))


@pytest.mark.parametrize(
    ("name", "opening", "closing"), [("m.yaml", "[", "]"), ("m.yaml", "{x: ", "}"), ("m.config", "x {", "}")]
)
@pytest.mark.parametrize("depth", [199, 201, 100_000])
def test_the_limit_on_nesting(project, name, opening, closing, depth):
    project.write(name, SYNTAXES[name][0] + "x: " * (name == "m.yaml") + opening * depth + closing * depth)
    done = embedlint(name)
    assert (done.returncode, "200" in done.stdout) == (depth > 200, depth > 200)


@pytest.mark.parametrize("copies", [4_990, 5_000])
def test_the_limit_on_nodes(project, copies):
    project.write("m.yaml", f"{SYNTAXES['m.yaml'][0]}x: &x [{'0,' * 999}]\ny: [{'*x,' * copies}]")
    done = embedlint("m.yaml")
    assert (done.returncode, "5 million" in done.stdout) == (copies == 5_000, copies == 5_000)


@pytest.mark.parametrize("level", ["[*x{0}, *x{0}]", "{{<<: [*x{0}, *x{0}]}}", "{{<<: *x{0}}}"])
def test_aliases_that_multiply_or_chain_are_refused(project, level):
    levels = "".join(f"x{at + 1}: &x{at + 1} {level.format(at)}\n" for at in range(3000))
    project.write("m.yaml", f"{UNDER}x0: &x0 {{a: 1}}\n{levels}")
    assert "limit" in embedlint("m.yaml").stdout


def test_an_endless_input_is_refused(project):
    with open("/dev/zero") as endless:
        assert "64 MiB" in embedlint("-", stdin=endless).stdout


def test_a_large_data_file_met_in_a_walk_is_skipped(project):
    project.write("m.yaml", SYNTAXES["m.yaml"][0])
    os.truncate(project.write("data.json", "[1, 2"), 2**32)
    assert embedlint(".").stdout.endswith("1 file skipped.\n")


def test_a_full_disk_loses_nothing(project):
    path = project.write("m.yaml", UNDER)
    done = embedlint(*FIX, limits=[(resource.RLIMIT_FSIZE, 10)])
    assert (done.returncode, "cannot write m.yaml" in done.stderr) == (2, True)
    assert (os.listdir(), path.read_text()) == (["m.yaml"], UNDER)
    with open("/dev/full", "w") as full:
        done = embedlint("m.yaml", stdout=full)
    assert (done.returncode, "No space left" in done.stderr) == (2, True)


def test_a_kill_during_a_fix_loses_nothing(project):
    path = project.write("m.yaml", UNDER)
    dies = "import os; os.fsync = lambda _: os.kill(os.getpid(), 9); from embedlint.cli.main import main; main()"
    assert subprocess.run([sys.executable, "-c", dies, *FIX]).returncode == -signal.SIGKILL
    assert path.read_text() == UNDER
    assert embedlint(*FIX).returncode == 0


def test_a_read_only_file_is_left_and_the_others_are_fixed(project):
    locked, free = project.write("a.yaml", UNDER), project.write("b.yaml", UNDER)
    locked.chmod(0o444)
    done = embedlint(*FIX)
    assert (done.returncode, "read-only" in done.stderr) == (2, True)
    assert (locked.read_text(), free.read_text()) == (UNDER, UNDER.replace("8", "46"))


def test_unreadable_files_and_folders_are_not_called_clean(project):
    project.write("m.yaml", UNDER)
    project.write("secret.yaml", UNDER).chmod(0)
    project.write("closed/m.yaml", UNDER).parent.chmod(0)
    done = as_ordinary_user("check")
    os.chmod("closed", 0o700)
    assert (done.returncode, done.stdout.count("error[")) == (2, 1)
    assert "secret.yaml: Permission denied" in done.stderr and "closed: Permission denied" in done.stderr


def test_link_loops_and_pipes(project):
    project.write("m.yaml", UNDER)
    os.symlink(".", "again")
    os.symlink("loop.yaml", "loop.yaml")
    os.mkfifo("pipe.yaml")
    assert embedlint(".").stdout.count("error[") == 1
    assert "symbolic links" in embedlint("loop.yaml").stderr


def test_a_closed_pipe_is_quiet(project):
    project.write("m.yaml", UNDER)
    reading, writing = os.pipe()
    os.close(reading)
    done = embedlint("m.yaml", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (2, "")


@pytest.mark.parametrize(
    ("redirection", "code", "said"),
    [
        ("m.yaml >&-", 2, "cannot write the output"),
        ("m.yaml -o found.txt >&-", 1, ""),
        ("absent.yaml 2>&-", 2, ""),
        ("- <&-", 2, "standard input"),
    ],
)
def test_a_closed_stream_gives_no_traceback(project, redirection, code, said):
    project.write("m.yaml", UNDER)
    done = subprocess.run(f"embedlint check {redirection}", shell=True, capture_output=True, text=True)
    assert (done.returncode, said in done.stderr, "Traceback" in done.stderr + done.stdout) == (code, True, False)


def test_a_pipe_is_read_once_though_the_cache_knows_its_name(project):
    for text, code in ((UNDER, 1), ("features: {a: {n: 7, d: 8}}", 0)):
        assert (
            subprocess.run(["embedlint", "/dev/stdin"], input=text, text=True, capture_output=True).returncode == code
        )


def test_ctrl_c(project):
    os.mkfifo("waiting.yaml")
    process = subprocess.Popen(
        ["embedlint", "waiting.yaml"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it as ignored
    )
    with open("waiting.yaml", "w"):  # returns once embedlint has opened it
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "embedlint: error: interrupted\n"
    assert process.returncode == 130


@pytest.mark.parametrize("command", [["check"], ["report"], ["check", "--diff"], FIX])
def test_an_ascii_locale_and_awkward_paths(project, command):
    project.write("modèles anciens/à voir.yaml", UNDER.replace("{a:", "{città:"))
    project.write(os.fsdecode(b"caf\xe9.yaml"), UNDER)
    plain = os.environ | {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = embedlint(*command, env=plain)
    assert done.returncode in (0, 1)
    assert "2 tables checked" in done.stdout or done.stdout.count("d: 46") == 2


def test_a_link_in_place_of_the_evidence_file_does_not_lead_a_write_elsewhere(project):
    from embedlint.api import read_models
    from embedlint.evidence import updating

    project.write("m.yaml", UNDER)
    os.symlink("elsewhere.json", "m.yaml.evidence.json")
    updating.update(read_models("m.yaml"), lambda _, entries: entries["tables"].update(a={"rows": 5, "d": 8}))
    assert sorted(os.listdir()) == ["m.yaml", "m.yaml.evidence.json"]


def test_workers_end_with_a_killed_parent(project):
    work = "lambda job: print(flush=True) or time.sleep(600)"
    code = f"import time\nfrom embedlint.project.parallel import parallel_map\nparallel_map({work}, range(200), 2)"
    process = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE)
    process.stdout.readline()
    process.kill()
    process.communicate(timeout=60)  # returns once no worker holds the pipe
    assert process.returncode == -signal.SIGKILL
