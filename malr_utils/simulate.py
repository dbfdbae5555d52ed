"""Simulated annotators, as in section 5.1. Classes are numbered 0 to K - 1."""

from collections.abc import Callable, Sequence
from dataclasses import replace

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


def resize(draw: Callable[[], np.ndarray], n_annotators: int) -> np.ndarray:
    """A crowd of another size with the same mix of annotators. `draw` gives items × annotators.

    Of five kinds, ten annotators are two of each, and three are the first, middle and last.
    """
    crowds = [draw()]
    kinds = ((np.arange(n_annotators) + 0.5) * crowds[0].shape[1] // n_annotators).astype(int)
    nth_of_kind = np.arange(n_annotators) - np.searchsorted(kinds, kinds)
    crowds += [draw() for _ in range(nth_of_kind.max())]
    return np.stack(crowds)[nth_of_kind, :, kinds].T


def keep_per_item(answers: Answers, n_answers: int, turn: np.ndarray) -> Answers:
    """Each item's first `n_answers` answers, or all that it has. `turn` orders the answers."""
    if n_answers > (n_annotators := len(answers.annotators)):
        raise ValueError(f"{n_annotators} annotators cannot give {n_answers} answers an item.")
    kept = pd.Series(turn).groupby(answers.item).rank("first").to_numpy() <= n_answers
    item, annotator, label = answers.item[kept], answers.annotator[kept], answers.label[kept]
    return replace(answers, item=item, annotator=annotator, label=label)


def hide(labels: np.ndarray, p_label: float, rng: np.random.Generator) -> np.ndarray:
    """Keep each answer with probability `p_label`; the rest become NaN."""
    return np.where(rng.random(labels.shape) < p_label, labels, np.nan)
