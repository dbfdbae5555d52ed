"""The table of answers: who gave which label to which item, one entry per answer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from malr_utils.tabular import Tabular


@dataclass(frozen=True, eq=False, repr=False)  # == does not suit arrays, and Tabular has a repr
class Answers(Tabular):
    """Answer `a` says that annotator `annotator[a]` gave item `item[a]` the class `label[a]`.

    The paper sums over all items i and annotators r, but most annotators skip most items. So we
    list the answers that were given, and sum over that list. `Tabular` adds the ways to build the
    list from a user's table, such as `Answers.from_matrix`.
    """

    item: np.ndarray  # for each answer, the paper's i, counted from 0
    annotator: np.ndarray  # its r
    label: np.ndarray  # its yᵢʳ, as a position in `classes`
    items: pd.Index  # the names of the N items
    annotators: pd.Index  # of the R annotators
    classes: np.ndarray  # of the K classes

    def votes(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Items × classes: the number of answers, or the sum of their weights."""
        N, K = len(self.items), len(self.classes)
        cell = self.label * N + self.item  # each answer's place in a K × N table, read row by row
        sums = np.bincount(cell, weights, minlength=K * N)
        return sums.reshape(K, N).T.astype(float, copy=False)  # stored column by column, for speed

    def sum_by_annotator(self, values: np.ndarray) -> np.ndarray:
        """`values` has one number for each answer."""
        return np.bincount(self.annotator, values, minlength=len(self.annotators))

    def mean_by_annotator(self, values: np.ndarray) -> np.ndarray:
        """NaN for an annotator with no answers."""
        return self.sum_by_annotator(values) / self._counts_or_nan

    @cached_property
    def _counts_or_nan(self) -> np.ndarray:
        return np.where(self.per_annotator > 0, self.per_annotator, np.nan)

    @cached_property
    def per_item(self) -> np.ndarray:
        """How many answers each item got."""
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def per_annotator(self) -> np.ndarray:
        """How many answers each annotator gave: the paper's Nᵣ."""
        return np.bincount(self.annotator, minlength=len(self.annotators))
