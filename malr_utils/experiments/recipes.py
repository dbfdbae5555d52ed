"""Search for the authors' text recipe, by its distance from ten rows of their features.

No label and no accuracy enters the search.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.linalg import svds

from malr_utils.data.turk import load_sentiment
from malr_utils.experiments import paper
from malr_utils.features.recipe import CHOICES, NEGATIONS, PLAIN, Recipe, stop_words
from malr_utils.features.text import stem_counts, weigh
from malr_utils.messages import progress

N_COMPONENTS = 10
N_COMMON_WORDS = 200  # rarer words hardly move the first components
MIN_GAIN = 0.1  # of the distance. There are only 100 numbers to fit, so less may be luck


def authors_rows() -> pd.DataFrame:
    """The authors' first components of ten sentences. data/README.md credits the source."""
    with (files("malr_utils.data") / "authors_lsa_rows.csv").open() as file:
        rows = pd.read_csv(file, index_col="id")
    return rows[[f"TOPIC{number}" for number in range(N_COMPONENTS)]]


def our_rows(recipe: Recipe, left_out: int | None = None) -> pd.DataFrame:
    """The same sentences and components by `recipe`, each with the sign that fits theirs.

    Here and below, the sentence `left_out` has no say.
    """
    theirs = authors_rows()
    ours = pd.DataFrame(_components(recipe, tuple(theirs.index))[0], *theirs.axes)
    return ours * np.sign((ours * theirs)[theirs.index != left_out].sum())


def distance(recipe: Recipe, left_out: int | None = None) -> dict[str, float]:
    """`distance` is the RMS gap from their rows, plus the relative gap from their count of stems.

    Components of nearly equal size can swap or mix. `rms_rotated` forgives that.
    """
    tables = our_rows(recipe, left_out), authors_rows()
    ours, theirs = (rows[rows.index != left_out].to_numpy() for rows in tables)
    rotation = linalg.orthogonal_procrustes(ours, theirs)[0]
    rms, rotated = (np.sqrt(np.mean((rows - theirs) ** 2)) for rows in (ours, ours @ rotation))
    n_stems = _components(recipe, tuple(tables[0].index))[1]
    total = rms + abs(n_stems / paper.N_STEMS - 1)
    return {"stems": n_stems, "rms": rms, "rms_rotated": rotated, "distance": total}


def search(left_out: int | None = None) -> tuple[pd.DataFrame, Recipe]:
    """Every recipe tried, nearest first within each stage; and the winner.

    Stage 0 tries every combination of the choices. Each later stage moves one common word onto or
    off the best recipe's stop list. The search ends when that gains less than `MIN_GAIN`.
    """
    candidates, winner, nearest = every_combination(), PLAIN, np.inf
    stages: list[pd.DataFrame] = []
    while True:
        tried = {r: distance(r, left_out) for r in progress(candidates, "Text recipes")}
        best = min(tried, key=lambda recipe: tried[recipe]["distance"])
        is_kept = tried[best]["distance"] < (1 - MIN_GAIN) * nearest
        rows = [describe(r) | gaps | {"kept": is_kept and r == best} for r, gaps in tried.items()]
        stage = pd.DataFrame(rows).assign(stage=len(stages)).round(4)
        stages.append(stage.sort_values("distance", kind="stable"))
        if not is_kept:
            return pd.concat(stages, ignore_index=True), winner
        winner, nearest = best, tried[best]["distance"]
        candidates = list(one_word_moved(winner, _common_words()))


def search_and_check() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The search; and, with each sentence left out of it, the winner and its gap on that one."""
    rows = []
    for sentence, theirs in authors_rows().iterrows():
        _, winner = search(left_out=sentence)
        rms = np.sqrt(np.mean((our_rows(winner, sentence).loc[sentence] - theirs) ** 2))
        rows.append({"left_out": sentence, **describe(winner), "rms": rms})
    return search()[0], pd.DataFrame(rows)


def every_combination() -> list[Recipe]:
    choices: dict[str, Iterable[Any]] = {"keep": [(), NEGATIONS], **CHOICES}
    return [
        replace(PLAIN, **dict(zip(choices, c, strict=True))) for c in product(*choices.values())
    ]


def one_word_moved(recipe: Recipe, words: Iterable[str]) -> Iterator[Recipe]:
    for word in words:
        if word in stop_words(recipe):
            yield replace(recipe, keep=(*recipe.keep, word))
        else:
            yield replace(recipe, also_stop=(*recipe.also_stop, word))


def describe(recipe: Recipe) -> dict[str, str]:
    choices = asdict(recipe) | {"keep": " ".join(recipe.keep)}
    del choices["svd_seed"]
    return choices | {"also_stop": " ".join(recipe.also_stop)}


def _common_words() -> list[str]:
    words = " ".join(load_sentiment().train["text"]).split()
    common = Counter(word for word in words if word.isalpha() and len(word) > 1)
    return [word for word, _ in common.most_common(N_COMMON_WORDS)]


@cache  # the searches that leave a sentence out try the same recipes
def _components(recipe: Recipe, sentences: tuple[int, ...]) -> tuple[np.ndarray, int]:
    """The sentences' first components, and the number of stems."""
    counts, ids, n_train = _counts(recipe)
    counts, seen = weigh(counts, n_train, recipe)
    directions = svds(seen, N_COMPONENTS, v0=np.ones(min(seen.shape)))[2][::-1].T
    return counts[ids.get_indexer(sentences)] @ directions, counts.shape[1]


def _counts(recipe: Recipe) -> tuple[sparse.csr_matrix, pd.Index, int]:
    """The counts of stems, their rows' ids, and how many of the rows are for training."""
    return _count_once(replace(recipe, weighting=PLAIN.weighting, svd_sees=PLAIN.svd_sees))


@lru_cache(maxsize=1)  # neighbours in the search differ only in what follows the counting
def _count_once(recipe: Recipe) -> tuple[sparse.csr_matrix, pd.Index, int]:
    data = load_sentiment()
    counts = stem_counts(data.train["text"], data.test["text"], recipe)
    return counts, data.train.index.append(data.test.index), len(data.train)
