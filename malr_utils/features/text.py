"""The paper's text features: counts of stems, reduced by latent semantic analysis (LSA)."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import snowballstemmer
from scipy import linalg, sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from malr_utils import cache
from malr_utils.files import data_dir
from malr_utils.moved import forward

N_LSA_FEATURES = 1_200
_stem = lru_cache(maxsize=100_000)(snowballstemmer.stemmer("porter").stemWord)


def stems(sentence: str) -> list[str]:
    """The Porter stems of the words of two letters or more that are not stop words."""
    words = re.findall(r"[a-z]{2,}", sentence.lower())
    return [_stem(word) for word in words if word not in ENGLISH_STOP_WORDS]


def stem_counter() -> CountVectorizer:
    return CountVectorizer(analyzer=stems, dtype=np.float64)


def lsa_directions(counts: sparse.csr_matrix, rank: int) -> np.ndarray:
    """Stems × rank: the leading right singular vectors of `counts`.

    Exact, from the eigenvectors of the sentences' Gram matrix. A randomised SVD would move
    Table 3 from seed to seed, and a dense one takes several times as long.
    """
    n = counts.shape[0]
    gram = (counts @ counts.T).toarray()
    values, vectors = linalg.eigh(gram, driver="evd", overwrite_a=True)
    if rank > n or values[-rank] < 1e-9 * values[-1]:
        raise ValueError(f"The sentences span fewer than {rank} dimensions.")
    top = slice(-1, -rank - 1, -1)
    directions = counts.T @ vectors[:, top] / np.sqrt(values[top])
    largest = np.abs(directions).argmax(axis=0)
    return directions * np.sign(directions[largest, np.arange(rank)])  # signs are arbitrary


def lsa_features(
    train: Sequence[str], test: Sequence[str], rank: int = N_LSA_FEATURES
) -> tuple[np.ndarray, np.ndarray]:
    """Both sets of sentences in the LSA space of `train` alone. The last result is cached."""

    def compute() -> tuple[np.ndarray, np.ndarray]:
        counter = stem_counter()
        counts = counter.fit_transform(train)
        directions = lsa_directions(counts, rank)
        return counts @ directions, counter.transform(test) @ directions

    inputs = "\n".join(train), "\n".join(test), rank
    path = cache.entry(data_dir() / "features" / "lsa", *inputs, source=__file__)
    features = cache.cached(path, compute)
    for stale in set(path.parent.glob("[!.]*.pickle")) - {path}:  # each is 100 MB
        stale.unlink(missing_ok=True)
    return features


__getattr__ = forward(__name__)
