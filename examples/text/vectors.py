"""Builds static and sentiment-aware word vectors from `reviews.txt`, and saves them as GloVe text."""

from itertools import pairwise
from pathlib import Path

import numpy as np

WIDTH = 8
SENTIMENT_WEIGHT = 10


def association(counts: np.ndarray) -> np.ndarray:
    """Positive pointwise mutual information: how much more often than by chance a word meets a context."""
    by_chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return np.log(np.maximum(counts / by_chance, 1))


def save(path: Path, words: list[str], contexts: np.ndarray) -> None:
    left, scales, _ = np.linalg.svd(contexts, full_matrices=False)
    rows = zip(words, left[:, :WIDTH] * scales[:WIDTH], strict=True)
    path.write_text("".join(f"{word} {' '.join(f'{value:.5f}' for value in row)}\n" for word, row in rows))


def main(folder: Path) -> None:
    reviews = [line.split() for line in Path(__file__).with_name("reviews.txt").read_text().splitlines()]
    words = sorted({word for _, *text in reviews for word in text})
    neighbours, labels = np.zeros((len(words), len(words))), np.zeros((len(words), 2))
    for label, *text in reviews:
        ids = [words.index(word) for word in text]
        np.add.at(labels, (ids, "-+".index(label)), 1)
        for first, second in pairwise(ids):
            neighbours[first, second] += 1
    static = association(neighbours + neighbours.T)
    folder.mkdir(parents=True, exist_ok=True)
    save(folder / "static.txt", words, static)
    save(folder / "sentiment.txt", words, np.hstack([static, SENTIMENT_WEIGHT * association(labels)]))


if __name__ == "__main__":
    main(Path("build"))
