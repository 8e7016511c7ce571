"""`embedlint record` on real PyTorch programs."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import embedlint
from embedlint.evidence.recording.entries import bags_of
from embedlint.evidence.recording.observations import merge_reports
from embedlint.evidence.recording.running import run_with_probe

pytestmark = [pytest.mark.integration, pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")]
PROGRAMS = Path(__file__).with_name("programs")


def record(*command, steps=5):
    arguments = [sys.executable, "-m", "embedlint", "record", "--steps", str(steps), "--", *map(str, command)]
    run = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert "the probe could not" not in run.stderr
    return run


def recorded(path):
    models = json.loads(Path(f"{path}.evidence.json").read_text())["models"]
    return {name: entry for model in models for name, entry in model["recorded"].items()}


def test_the_readme_example_goes_from_sized_by_the_data_to_fully_judged(project):
    example = Path(__file__).parents[2] / "examples" / "two-tower"
    shutil.copytree(example, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.evidence.json"))
    assert embedlint.check(".").summary.sized_by_data == 2
    assert record(sys.executable, "train.py", steps=20).returncode == 0
    with open("clicks.csv", newline="") as file:
        users = 1 + max(int(row["user"]) for row in csv.DictReader(file))
    for width in (32, 96):
        config = Path("config.yaml")
        config.write_text(re.sub(r"width: \d+", f"width: {width}", config.read_text()))
        result = embedlint.report(".")
        assert (result.summary.sized_by_data, result.summary.unresolved) == (0, 0)
        table = next(table for table in result.tables if table.name == "user.ids")
        assert (table.rows, table.bytes, table.training_bytes) == (users, users * width * 4, users * width * 16)


def test_bags_are_told_from_sequences(project):
    project.write("train.py", (PROGRAMS / "poolings.py").read_bytes())
    (report,) = run_with_probe([sys.executable, "train.py"], 5, lambda _: None).reports
    found = {
        table.owners[0].attribute: [[bag.pooling, bag.max_k, bag.repeats, bag.weighted] for bag in bags_of(table)]
        for table in merge_reports([report])
    }
    assert found == json.loads(Path("expected.json").read_text())
    assert not report.faults


SEEDED = """
    import copy, io, pickle, sys, torch
    from torch import nn

    class Hashed(nn.Embedding):
        def forward(self, ids):
            return super().forward(ids % self.num_embeddings)

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.words, self.tags, self.drop = nn.Embedding(50, 8), nn.EmbeddingBag(30, 8), nn.Dropout(0.3)

        def forward(self, words, tags):
            return (self.drop(self.words(words)).mean(1) + self.tags(tags)).square().mean()

    torch.manual_seed(0)
    model, hashed = Model(), Hashed(7, 2)
    optimizer = torch.optim.Adam([*model.parameters(), *hashed.parameters()])
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 2)
    batch = lambda: (torch.randint(50, (4, 6)), torch.randint(30, (4, 3)))
    print(torch.jit.script(model)(*batch()).item(), torch.fx.symbolic_trace(model).code)
    print(torch.jit.trace(copy.deepcopy(model).eval(), batch()).inlined_graph.findAllNodes("aten::aminmax"))
    compiled = torch.compile(model, backend="eager", fullgraph=True)
    for step in range(6):
        loss = (compiled if step == 3 else model)(*batch()) + hashed(torch.tensor([1000 + step])).sum()
        loss.backward()
        optimizer.step()
        schedule.step()
        print(loss.item().hex(), b"embedlint" in pickle.dumps((model, optimizer)))
"""


def test_the_probe_changes_no_result(project):
    project.write("train.py", SEEDED)
    plain = subprocess.run([sys.executable, "train.py"], capture_output=True, text=True, check=True)
    probed = record(sys.executable, "-m", "train", steps=100)
    assert probed.returncode == 0
    assert plain.stdout.count("0x1.") == 6
    assert probed.stdout.startswith(plain.stdout)
    assert [entry["max_id"] for entry in recorded("train.py").values() if entry["rows"] == 7] == [6]


GUARDED = """
    import atexit, os, signal, subprocess, torch
    from pathlib import Path

    def save(*_):
        Path("checkpoint").write_text("barely trained")

    def rows():
        with open("pids", "a") as file:
            print(os.getpid(), file=file)
        while True:
            yield torch.tensor([1, 8])

    class Rows(torch.utils.data.IterableDataset):
        __iter__ = staticmethod(rows)

    atexit.register(save)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, save)
    table = torch.nn.Embedding(int(Path("count").read_text()), 4, sparse=True)
    bias = torch.nn.Parameter(torch.zeros(4))
    optimizers = torch.optim.SparseAdam(table.parameters()), torch.optim.SGD([bias], lr=1)
    try:
        for step, ids in enumerate(torch.utils.data.DataLoader(Rows(), num_workers=2), 1):
            print("step", step)
            (table(ids) + bias).square().sum().backward()
            for optimizer in optimizers:
                optimizer.step()
    finally:
        save()
"""


def test_it_stops_a_shell_script_and_its_workers_without_saving(project):
    project.write("train.py", GUARDED)
    project.write("count", "9")
    project.write("train.sh", f'trap "echo shell > checkpoint" EXIT\n"{sys.executable}" train.py\n')
    project.write("checkpoint", "good")
    run = record("sh", "train.sh", steps=20)
    assert run.returncode == 0
    assert "step 20\n" in run.stdout and "step 21" not in run.stdout
    assert "step 20 of 20" in run.stderr
    assert Path("checkpoint").read_text() == "good"
    assert [psutil.pid_exists(int(pid)) for pid in Path("pids").read_text().split()] == [False, False]
    (entry,) = recorded("train.py").values()
    assert (entry["rows"], entry["optimizer"], entry["min_id"], entry["max_id"]) == (9, "sparse_adam", 1, 8)
    assert os.getcwd() not in Path("train.py.evidence.json").read_text()


def test_a_crash_names_the_table_the_id_and_the_line(project):
    project.write("ids.json", "[3, 1, 2]")
    project.write(
        "train.py",
        """
        import json, torch

        class Ranker(torch.nn.Module):
            def __init__(self, ids):
                super().__init__()
                self.items = torch.nn.Embedding(len(ids), 16)

        def main():
            ids = json.loads(input())
            Ranker(ids).items(torch.tensor(ids))

        main()
        """,
    )
    run = record("sh", "-c", f'"{sys.executable}" train.py < ids.json')
    assert run.returncode == 1
    last = run.stderr.splitlines()[-1]
    assert "`Ranker.items` was asked for id 3, but it has 3 rows" in last and "train.py:6" in last
    (finding,) = embedlint.check(".", ignore=["over-provisioned"]).findings
    assert (finding.rule, finding.severity, finding.line) == ("too-few-rows", "error", 6)


@pytest.mark.parametrize("host", ["cpu", "elsewhere"])
def test_steps_never_wait_for_the_device_and_memory_does_not_grow(project, host):
    """With the host elsewhere, the probe treats the CPU as it does a GPU."""
    project.write(
        "train.py",
        """
        import gc, sys, torch
        from torch.utils._python_dispatch import TorchDispatchMode

        sys.modules["embedlint_probe.torch_ids"]._HOST = sys.argv[1]

        class CountReads(TorchDispatchMode):
            reads = 0
            def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
                self.reads += any(name in str(operation) for name in ("local_scalar", "nonzero", "unique"))
                return operation(*args, **kwargs or {})

        words, tags = torch.nn.Embedding(9, 4, padding_idx=0), torch.nn.EmbeddingBag(9, 4, padding_idx=0)
        optimizer = torch.optim.SGD([words.weight, tags.weight], lr=0.1)
        ids, offsets = torch.tensor([[1, 2, 0]]), torch.tensor([0, 1])

        def train(steps):
            for _ in range(steps):
                temporary = torch.nn.Embedding(5, 2)(ids).sum()
                (words(ids).sum(1).sum() + tags(ids[0], offsets).sum() + temporary).backward()
                optimizer.step()
            gc.collect()
            return len(gc.get_objects())

        train(20)
        with CountReads() as counter:
            train(5)
        before = train(20)
        print("reads", counter.reads, "growth", train(1500) - before)
        """,
    )
    _, reads, _, growth = record(sys.executable, "train.py", host, steps=2000).stdout.split()[:4]
    assert (int(reads) > 0) == (host == "cpu")
    assert int(growth) < 500


REUSED_BUFFER = """
    import torch
    from torch import nn

    model = nn.ModuleDict({"few": nn.EmbeddingBag(10, 4), "many": nn.Embedding(1000, 4)})
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    ids = torch.zeros(6, dtype=torch.long)
    for step in range(5):
        model["few"](ids.fill_(step + 2), torch.tensor([0, 6 - step])).sum().backward()
        model["few"](ids.fill_(2), torch.tensor([0, 3]))  # with no backward pass, so its ids may change
        model["many"](ids.fill_(900 + step)).square().sum().backward()
        optimizer.step()
"""


def test_a_reused_buffer_gives_each_table_its_own_ids(project):
    project.write("train.py", REUSED_BUFFER)
    (report,) = run_with_probe([sys.executable, "train.py"], 5, lambda _: None).reports
    seen = {table.rows: [(each.min_id, each.max_id) for each in table.lookups] for table in report.tables}
    assert seen == {10: [(2, 6)], 1000: [(900, 904)]}
    assert [bag.max_k for table in merge_reports([report]) for bag in bags_of(table)] == [6]
