"""A next-word model: an embedding, then a linear layer. Run it to train on `sentences.txt` and save the weights."""

import sys
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

VOCAB_SIZE = 20
WIDTH = 8


class NextWord(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(VOCAB_SIZE, WIDTH)
        self.scores = nn.Linear(WIDTH, VOCAB_SIZE)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.scores(self.words(ids))


def train(pairs: torch.Tensor) -> NextWord:
    model = NextWord()
    # Weight decay wears away the random start, which would otherwise keep alike words apart.
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05, weight_decay=1e-3)
    for _ in range(400):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(pairs[:, 0]), pairs[:, 1]).backward()
        optimizer.step()
    return model


def main(folder: Path) -> None:
    torch.manual_seed(0)
    sentences = [line.split() for line in Path(__file__).with_name("sentences.txt").read_text().splitlines()]
    vocabulary = sorted({word for sentence in sentences for word in sentence})
    if len(vocabulary) != VOCAB_SIZE:
        sys.exit(f"The sentences have {len(vocabulary)} words: set VOCAB_SIZE to that.")
    pairs = [[vocabulary.index(word) for word in pair] for sentence in sentences for pair in pairwise(sentence)]
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(train(torch.tensor(pairs)).state_dict(), folder / "next_word.pt")
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")


if __name__ == "__main__":
    main(Path("build"))
