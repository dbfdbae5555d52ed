"""Simulated crowds whose annotators share mistakes, because they all see the same blurred item."""

import numpy as np
import pandas as pd

from malr_utils.answers import Answers

Crowd = tuple[Answers, np.ndarray]  # with each item's true class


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
