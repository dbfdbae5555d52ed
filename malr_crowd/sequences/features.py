"""A token's features: its spelling, its neighbours' words and shapes, and perhaps a vector."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator
from sklearn.feature_extraction.text import CountVectorizer

from malr_crowd.tagging.text import Sentences

FEW_SOURCES = 10  # with fewer, the features that two of them share are too few to learn from
COMMON = 20  # sentences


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


def vectorizer_of(names: Sequence[str]) -> CountVectorizer:
    return CountVectorizer(analyzer=list, lowercase=False, vocabulary=names, dtype=float).fit([])


def learn_features(
    sentences: Sentences, sources: Sequence[str] | None = None
) -> tuple[sparse.csr_array, CountVectorizer]:
    """The sparse features and their vectorizer. With `sources`, those of one alone are left out."""
    lengths = [len(sentence) for sentence in sentences]
    # In a large text most features occur once, and cost more time than they are worth.
    least = 2 if sum(lengths) > 10_000 else 1
    vectorizer = CountVectorizer(analyzer=list, min_df=least, dtype=float)
    X = sparse.csr_array(vectorizer.fit_transform(token_features(sentences)))
    names = vectorizer.get_feature_names_out()
    if sources is not None:
        source = np.repeat(pd.factorize(np.array(sources, object))[0], lengths)
        by_source = sparse.csr_array((np.ones(len(source)), (source, np.arange(len(source))))) @ X
        kept = (np.bincount(by_source.indices, minlength=len(names)) > 1) | (names == "bias")
        if source.max() + 1 < FEW_SOURCES:
            kept |= _are_harmless(names, sentences)
        X, names = X[:, kept], names[kept]
    return X, vectorizer_of(names)


def _are_harmless(names: np.ndarray, sentences: Sentences) -> np.ndarray:
    """For each feature: whether it is a shape, or a word that is common and has no capital."""
    counts = Counter(word for sentence in set(map(tuple, sentences)) for word in set(sentence))
    common = {w for w, n in counts.items() if n >= COMMON and w.isalpha() and w.islower()}
    return np.array([n.startswith("shape") or n.partition("=")[2] in common for n in names])


class WithVectors(LinearOperator):
    """Sparse features and standardised vectors side by side, as one matrix."""

    def __init__(self, words: sparse.csr_array, vectors: np.ndarray) -> None:
        super().__init__(float, (words.shape[0], words.shape[1] + vectors.shape[1]))
        self.words, self.vectors = words, vectors

    def _matmat(self, weights: np.ndarray) -> np.ndarray:
        of_words, of_vectors = np.split(weights, [self.words.shape[1]])
        return self.words @ of_words + self.vectors @ of_vectors.astype(np.float32)

    def _rmatmat(self, values: np.ndarray) -> np.ndarray:
        return np.vstack([self.words.T @ values, (values.astype(np.float32).T @ self.vectors).T])


Features: TypeAlias = sparse.csr_array | WithVectors


def squares_by_tag(X: Features, tags: np.ndarray) -> np.ndarray:
    """Features × tags: the sum of squares. Words are 0 or 1, and vectors' squares average 1."""
    if not isinstance(X, WithVectors):
        return X.T @ tags
    return np.vstack([X.words.T @ tags, np.tile(tags.sum(axis=0), (X.vectors.shape[1], 1))])


def prior_sds(X: Features, n_moves: int, of_words: float, of_vectors: float) -> np.ndarray | float:
    """For each row of a CRF's weights. Hundreds of dense features need a far tighter prior."""
    if not isinstance(X, WithVectors):
        return of_words
    sizes = X.words.shape[1], X.vectors.shape[1], n_moves
    return np.repeat([of_words, of_vectors, of_words], sizes)[:, None]
