"""Simulated annotators, as in section 5.1. Classes are numbered 0 to K - 1."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from malr_utils.answers import Answers


def label_flips(
    truth: np.ndarray, n_classes: int, p_flip: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Annotator r replaces the truth by one of the other classes with probability `p_flip[r]`."""
    _check_noise(p_flip, most=1)
    shape = len(truth), len(p_flip)
    flipped = rng.random(shape) < np.asarray(p_flip)
    return (truth[:, None] + flipped * rng.integers(1, n_classes, shape)) % n_classes


def model_noise(
    X: np.ndarray, weights: np.ndarray, noise_sd: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Annotator r is a linear classifier: `weights` (bias last) with noise of `noise_sd[r]`."""
    _check_noise(noise_sd, most=np.inf)
    columns = []
    for sd in noise_sd:
        # Standardising the weights, adding noise and undoing the standardisation comes to this.
        noisy = weights + weights.std() * rng.normal(0, sd, weights.shape)
        columns.append((X @ noisy[:, :-1].T + noisy[:, -1]).argmax(axis=1))
    return np.column_stack(columns)


def _check_noise(levels: Sequence[float], most: float) -> None:
    if np.ndim(levels) != 1 or not len(levels) or not all(0 <= level <= most for level in levels):
        raise ValueError(f"The noise must list a level from 0 to {most} for each annotator.")


def hide(labels: np.ndarray, p_label: float, rng: np.random.Generator) -> np.ndarray:
    """Keep each answer with probability `p_label`; the rest become NaN."""
    return np.where(rng.random(labels.shape) < p_label, labels, np.nan)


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
