"""Cohen's κ, plain and weighted, for every pair of annotators at once."""

import numpy as np
import pandas as pd

from malr_crowd.agreement.bootstrap import Seed, beyond_chance, ratio

MAX_COMPARISONS = 3_000_000  # of two answers to one item; beyond it, annotators are sampled
FEW_SHARED_ITEMS = 10


class Pairs:
    """The pairs of annotators who share two items or more: one item says nothing about κ.

    `given` has a row for each answer: item, who and label. For the weighted κ, the labels are
    numbered from low to high, and `scale` has their places.
    """

    def __init__(self, given: pd.DataFrame, scale: np.ndarray | None, random_state: Seed) -> None:
        given = given[given.duplicated("who", keep=False)]
        given, self.n_sampled = sampled(given, MAX_COMPARISONS, 2, random_state)

        both = given.merge(given, on="item").query("who_x < who_y")
        both = both[both.duplicated(["who_x", "who_y"], keep=False)]
        by_pair = both.groupby(["who_x", "who_y"])
        self.pair, self.n_shared = by_pair.ngroup().to_numpy(int), by_pair.size()
        self.item = both["item"].to_numpy()
        labels = both[["label_x", "label_y"]].to_numpy().T
        self.same = labels[0] == labels[1]
        # Number only the (pair, label) cells that occur: all pairs × classes would be too many.
        K = given["label"].to_numpy().max(initial=0) + 1
        occurring, codes = np.unique(self.pair * K + labels, return_inverse=True)
        self.cells, self.pair_of_cell = codes.reshape(labels.shape), occurring // K
        self.scale = scale
        if scale is not None:
            self.apart = np.abs(scale[labels[0]] - scale[labels[1]])
            self.place = scale[occurring % K]

    def kappas(self, item_weight: np.ndarray) -> dict[str, np.ndarray]:
        """Each pair's κ, and with a scale its weighted ones. NaN where undefined."""
        weight = item_weight[self.item]
        n = np.bincount(self.pair, weight)
        first, second = (np.bincount(cell, weight, len(self.pair_of_cell)) for cell in self.cells)

        def observed(values: np.ndarray) -> np.ndarray:
            return ratio(np.bincount(self.pair, weight * values), n)

        def by_chance(products: np.ndarray) -> np.ndarray:
            return ratio(np.bincount(self.pair_of_cell, products), n**2)

        same_by_chance = by_chance(first * second)
        kappas = {"cohen_kappa": beyond_chance(observed(self.same), same_by_chance)}
        if self.scale is None:
            return kappas

        # By chance, each answer of one annotator meets each answer of the other.
        size = n[self.pair_of_cell]
        mean = ratio(np.bincount(self.pair_of_cell, first * self.place), n)
        squares = by_chance(size * (first + second) * (self.place - mean[self.pair_of_cell]) ** 2)
        # Their distance is the sum of the steps between them, so count who straddles each step.
        earlier = (np.cumsum(n) - n)[self.pair_of_cell]
        below = np.cumsum(first) - earlier, np.cumsum(second) - earlier
        straddling = below[0] * (size - below[1]) + below[1] * (size - below[0])
        distance = by_chance(straddling * np.diff(self.place, append=0))
        return kappas | {
            "weighted_kappa": 1 - ratio(observed(self.apart**2), squares),
            "linear_weighted_kappa": 1 - ratio(observed(self.apart), distance),
        }

    def describe(self, n_items: int) -> str:
        shared = np.bincount(self.pair)[np.isfinite(self.kappas(np.ones(n_items))["cohen_kappa"])]
        among = f" among {self.n_sampled:,} annotators drawn at random" if self.n_sampled else ""
        if not len(shared):
            return f"undefined: no pair{among} shares two items and uses two labels on them"
        median = np.median(shared)
        caution = " (too few for a sound κ: prefer α)" if median < FEW_SHARED_ITEMS else ""
        pairs = "1 pair" if len(shared) == 1 else f"mean of {len(shared):,} pairs"
        return f"{pairs}{among}, sharing a median of {median:,.0f} items{caution}"


def sampled(
    given: pd.DataFrame, most: int, fewest: int, random_state: Seed
) -> tuple[pd.DataFrame, int | None]:
    """The answers of as many random annotators as make `most` comparisons, or of `fewest`.

    Also their number, or None if that is everyone.
    """
    sample = everyone = np.random.default_rng(random_state).permutation(np.unique(given["who"]))
    while len(sample) > fewest and (size := np.bincount(given["item"])) @ (size - 1) > 2 * most:
        sample = sample[: max(fewest, int(0.8 * len(sample)))]
        given = given[given["who"].isin(sample)]
    return given, len(sample) if len(sample) < len(everyone) else None


def as_matrix(by_pair: pd.Series) -> pd.DataFrame:
    """Annotators × annotators; NaN on the diagonal and for pairs that share nothing."""
    names = by_pair.index.levels[0].rename(None)
    return pd.concat([by_pair, by_pair.swaplevel()]).unstack().reindex(index=names, columns=names)
