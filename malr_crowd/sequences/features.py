"""Ordinary sparse features of a token: its spelling, and its neighbours' words and shapes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from malr_crowd.tagging.text import Sentences


@lru_cache(maxsize=100_000)
def shape(word: str) -> str:
    """McDonald gives XxXx, and 1996-08 gives d-d."""
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def token_features(sentences: Sentences) -> Iterator[list[str]]:
    """The names of each token's features."""
    for sentence in sentences:
        words = ["<s>", "<s>", *(word.lower() for word in sentence), "</s>", "</s>"]
        shapes = ["<s>", "<s>", *map(shape, sentence), "</s>", "</s>"]
        for t in range(2, len(sentence) + 2):
            yield [
                "bias",
                *(f"word{d:+}={words[t + d]}" for d in (-2, -1, 0, 1, 2)),
                *(f"shape{d:+}={shapes[t + d]}" for d in (-1, 0, 1)),
                *(f"prefix{n}={words[t][:n]}" for n in (3, 4)),
                *(f"suffix{n}={words[t][-n:]}" for n in (2, 3, 4)),
                "shapes=" + " ".join(shapes[t - 1 : t + 2]),
            ]
