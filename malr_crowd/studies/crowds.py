"""Crowds whose truth is known: public ones with gold labels, and simulated ones.

In the blurred simulations all annotators see the same blurred item, and so share mistakes.
"""

import numpy as np
import pandas as pd

from malr_crowd.studies.featured import load_featured
from malr_utils.answers import Answers
from malr_utils.data.registry import fetch
from malr_utils.data.turk import load_sentiment

# Crowds that labelled the same items, or the same kind of item, are one family.
TWELVE = {
    "bluebird": "bluebird",
    "rte": "rte",
    "dog": "dog",
    "trec": "trec",
    "music": "music",
    "sentiment": "sentiment",
    "sentiment_amt": "sentiment",
    "weather": "weather",
    "weather_amt": "weather",
    "zencrowd_all": "zencrowd",
    "zencrowd_in": "zencrowd",
    "zencrowd_us": "zencrowd",
}
SEVEN = (
    "labelme",
    "leaves",
    "income",
    "recidivism",
    "movie_reviews",
    "amazon_isbook",
    "media_bias",
)
FAMILIES = TWELVE | {name: name for name in SEVEN}
# Accuracy in percent, as published by Li, Rubinstein and Cohn (2019) with their code.
PUBLISHED = pd.DataFrame(
    {
        "published_bwa": [75.9, 92.8, 83.1, 60.4, 78.6, 91.7, 94.6, 89.3, 86.0, 83.5, 76.4, 91.1],
        "published_ebcc": [86.1, 93.1, 84.0, 70.4, 78.7, 91.5, 94.4, 88.3, 85.7, 86.2, 78.1, 91.2],
    },
    index=list(TWELVE),
)

Crowd = tuple[Answers, np.ndarray]  # with each item's true class


def load_crowd(name: str) -> tuple[Answers, pd.Series]:
    """The answers of a crowd in `FAMILIES`, and each item's gold label, or NaN if it has none.

    Of a worker's repeated answers to an item, the first counts.
    """
    if name not in FAMILIES:
        raise ValueError(f"There is no crowd {name!r}; there are {', '.join(FAMILIES)}.")
    if name in (*SEVEN, "music", "sentiment"):
        data = load_sentiment() if name == "sentiment" else load_featured(name)
        return data.answers, data.train_gold
    given = pd.read_csv(fetch(f"crowd/{name}/label.csv")).drop_duplicates(["item", "worker"])
    gold = pd.read_csv(fetch(f"crowd/{name}/truth.csv"), index_col="item")["truth"]
    answers = Answers.from_columns(given["item"], given["worker"], given["label"])
    return answers, gold.reindex(answers.items)


def mixed_crowd(
    n_items: int, n_annotators: int, n_classes: int, per_item: int, rng: np.random.Generator
) -> tuple[Answers, np.ndarray, np.ndarray]:
    """A crowd like a real one: the answers, the true labels and each annotator's true accuracy.

    Workloads are very uneven. Of the annotators, 55% are careful, 20% lean toward one class, 15%
    guess, and 10% always give the same label.
    """
    K, R = n_classes, n_annotators
    skill = rng.beta(8, 2, (R, 1, 1))
    careful = skill * np.eye(K) + (1 - skill) * (1 - np.eye(K)) / (K - 1)
    constant = np.eye(K)[rng.integers(K, size=(R, 1))].repeat(K, axis=1)
    kinds = np.array([careful, 0.6 * careful + 0.4 * constant, np.full((R, K, K), 1 / K), constant])
    confusion = kinds[rng.choice(4, R, p=[0.55, 0.2, 0.15, 0.1]), np.arange(R)]

    truth, workload = rng.integers(K, size=n_items), rng.lognormal(0, 1.2, R)
    drawn = rng.choice(R, (n_items, per_item), p=workload / workload.sum())
    item, annotator = np.divmod(np.unique(np.arange(n_items)[:, None] * R + drawn), R)
    label, dice = np.zeros(len(item), dtype=int), rng.random(len(item))
    for cumulative in np.moveaxis(confusion.cumsum(axis=2), 2, 0)[:-1]:
        label += dice >= cumulative[annotator, truth[item]]
    names = pd.RangeIndex(n_items), pd.RangeIndex(R), np.arange(K)
    answers = Answers(item, annotator, label, *names, aligned=True)
    return answers, truth, np.einsum("rkk->r", confusion) / K


def blurred_classes(
    n_items: int, n_annotators: int, per_item: int, shares: list[float], rng: np.random.Generator
) -> Crowd:
    """Each annotator picks the class that looks best through their own skill, bias and noise."""
    K = len(shares)
    truth = rng.choice(K, n_items, p=shares)
    item, annotator = _assign(n_items, n_annotators, per_item, rng)
    likeness = np.maximum(np.eye(K), rng.exponential(0.2, (K, K)).clip(max=0.7))
    looks = rng.normal(2.5 * likeness[truth] * rng.lognormal(0, 0.3, (n_items, 1)), 0.7)
    skill = rng.lognormal(0, 0.5, (n_annotators, 1))
    bias = rng.normal(0.3 * np.log(shares), 0.5, (n_annotators, K))
    label = rng.normal(skill[annotator] * looks[item] + bias[annotator]).argmax(axis=1)
    return _answers(item, annotator, label, n_annotators, K), truth


def blurred_grades(
    n_items: int, n_annotators: int, per_item: int, n_grades: int, rng: np.random.Generator
) -> Crowd:
    """Each annotator rounds an item's apparent grade, after their own strictness and noise."""
    truth = rng.integers(n_grades, size=n_items)
    item, annotator = _assign(n_items, n_annotators, per_item, rng)
    strictness, noise = rng.normal(0, 0.5, n_annotators), rng.lognormal(-0.3, 0.7, n_annotators)
    seen = rng.normal(rng.normal(truth, 0.25)[item] - strictness[annotator], noise[annotator])
    label = seen.round().clip(0, n_grades - 1).astype(int)
    return _answers(item, annotator, label, n_annotators, n_grades), truth


def _assign(
    n_items: int, n_annotators: int, per_item: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The item and annotator of each answer. Workloads are very uneven."""
    eagerness = rng.normal(0, 1.2, n_annotators) + rng.gumbel(size=(n_items, n_annotators))
    return np.arange(n_items).repeat(per_item), np.argsort(-eagerness)[:, :per_item].ravel()


def _answers(item: np.ndarray, annotator: np.ndarray, label: np.ndarray, R: int, K: int) -> Answers:
    names = pd.RangeIndex(item.max() + 1), pd.RangeIndex(R), np.arange(K)
    return Answers(item, annotator, label, *names, aligned=True)
