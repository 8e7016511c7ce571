"""What the `record` benchmark runs. `train.py MODEL` takes as many steps as each line of its input says.

It answers each line with the CPU time of those steps and its peak memory.
"""

import itertools
import json
import resource
import sys
import time

import torch
from torch import nn


class DLRM(nn.Module):
    def __init__(self, tables, rows, d):
        super().__init__()
        self.tables = nn.ModuleList(nn.EmbeddingBag(rows, d, mode="sum", sparse=True) for _ in range(tables))
        self.bottom = nn.Sequential(nn.Linear(13, 8 * d), nn.ReLU(), nn.Linear(8 * d, d))
        self.top = nn.Sequential(nn.Linear(d + (tables + 1) ** 2, 8 * d), nn.ReLU(), nn.Linear(8 * d, 1))

    def calculate_loss(self, batch):
        dense, ids, offsets = batch
        vectors = torch.stack(
            [self.bottom(dense), *(table(own, offsets) for table, own in zip(self.tables, ids, strict=True))], 1
        )
        return self.top(torch.cat([vectors[:, 0], (vectors @ vectors.mT).flatten(1)], 1)).sigmoid().mean()


def dlrm(tables=26, rows=20_000, d=32, samples=1024):
    model = DLRM(tables, rows, d)
    batch = torch.rand(samples, 13), torch.randint(rows, (tables, 2 * samples)), torch.arange(samples) * 2
    return model, torch.optim.SGD(model.parameters(), lr=0.01), itertools.repeat(batch)


def bpr():
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.model.general_recommender import BPR

    config = Config(model="BPR", dataset="ml-100k", config_dict={"use_gpu": False})
    train, _, _ = data_preparation(config, create_dataset(config))
    model = BPR(config, train.dataset)
    return model, torch.optim.Adam(model.parameters()), (batch for _ in itertools.count() for batch in train)


def main():
    model, optimizer, batches = {"dlrm": dlrm, "bpr": bpr, "tiny": lambda: dlrm(2, 100, 4, 16)}[sys.argv.pop()]()
    for steps in sys.stdin:
        start = time.process_time()
        for batch in itertools.islice(batches, int(steps)):
            optimizer.zero_grad()
            model.calculate_loss(batch).backward()
            optimizer.step()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps({"seconds": time.process_time() - start, "peak": peak}), flush=True)


if __name__ == "__main__":
    main()
