"""What users may pass to a model, and what EM asks of the classifier that it drives."""

from collections.abc import Hashable, Sequence
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from malr_utils.answers import Answers

Features: TypeAlias = np.ndarray | pd.DataFrame | sparse.sparray | sparse.spmatrix
Labels: TypeAlias = Answers | ArrayLike | pd.DataFrame  # items × annotators, or a vector
Classes: TypeAlias = Sequence[Hashable] | np.ndarray | None
Seed: TypeAlias = int | np.random.RandomState | None


class Classifier(Protocol):
    """A classifier that holds the training items' features, and is refitted in every round."""

    def fit(self, targets: np.ndarray) -> object:
        """`targets[i, k]` is the weight of "item i has class k"."""

    @property
    def log_proba(self) -> np.ndarray:
        """Items × classes, on the training items."""

    @property
    def penalty(self) -> float:
        """What its prior takes off the log-likelihood."""
