"""Agreement on a table of answers with gaps. A gap is never a class."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from malr_crowd.agreement.bootstrap import beyond_chance, mean_defined, ratio, with_intervals
from malr_utils.answers import Answers

MAX_COMPARISONS = 3_000_000  # of two answers to one item; beyond it, Cohen's κ samples annotators


def table_agreement(answers: Any, n_boot: int | None = None, random_state: Any = 0) -> pd.DataFrame:
    """Mean pairwise Cohen's κ, Fleiss' κ, nominal Krippendorff's α and raw agreement.

    `answers` is an `Answers` or a matrix of items × annotators. The columns are value, low and
    high (a 95% bootstrap interval over items) and note. An undefined value is NaN.
    By default there are 1,000 resamples, and as few as 100 for a very large table.
    """
    answers = answers if isinstance(answers, Answers) else Answers.from_matrix(answers)
    if (n_raters := np.count_nonzero(answers.per_annotator)) < 2:
        found = "only one gave answers" if n_raters else "there are no answers"
        raise ValueError(f"Agreement needs at least two annotators, but {found}.")
    given = pd.DataFrame({"item": answers.item, "who": answers.annotator, "label": answers.label})
    given = given.drop_duplicates(["item", "who"], keep="last")
    n_repeats = answers.n_answers - len(given)
    given = given[given.duplicated("item", keep=False)]
    given = given.assign(item=pd.factorize(given["item"], sort=True)[0])
    n_items = given["item"].nunique()

    pairs = _Pairs(given, random_state)
    shape = n_items, len(answers.classes)
    votes = sparse.csr_array((np.ones(len(given)), (given["item"], given["label"])), shape=shape)
    size = votes.sum(axis=1)
    agreeing = (votes.power(2).sum(axis=1) - size) / (size * (size - 1))  # share of an item's pairs

    def measures(weight: np.ndarray) -> dict[str, float]:
        # Fleiss weighs the items alike; Krippendorff weighs the answers alike.
        raw, n = ratio(weight @ agreeing, n_items), weight @ size
        shares, totals = ratio((weight / size) @ votes, n_items), weight @ votes
        observed = ratio((weight * size) @ agreeing, n)
        expected = ratio(totals @ (totals - 1), n * (n - 1))
        return {
            "cohen_kappa": mean_defined(pairs.kappas(weight)),
            "fleiss_kappa": float(beyond_chance(raw, shares @ shares)),
            "krippendorff_alpha": float(beyond_chance(observed, expected)),
            "raw_agreement": float(raw),
        }

    if n_boot is None:
        n_boot = int(np.clip(1e8 / (1 + len(given) + len(pairs.item)), 100, 1000))
    table = with_intervals(measures, n_items, n_boot, random_state)
    used = f"{len(given):,} of {answers.n_answers:,} answers are pairable, on {n_items:,} items"
    if n_repeats:
        used += f"; of repeated answers the last counts ({n_repeats:,} left out)"
    table["note"] = used
    table.loc["cohen_kappa", "note"] = f"{pairs.describe(n_items)}; {used}"
    if given["label"].nunique() < 2:
        same = "everyone always gives the same label, so chance alone explains the agreement"
        why = same if n_items else "no item was answered by two annotators"
        table.loc[table["value"].isna(), "note"] = f"undefined: {why}; {used}"
    return table


class _Pairs:
    """The pairs of annotators who share two items or more: one item says nothing about κ."""

    def __init__(self, given: pd.DataFrame, random_state: Any) -> None:
        given = given[given.duplicated("who", keep=False)]
        everyone = np.random.default_rng(random_state).permutation(np.unique(given["who"]))
        sample = everyone
        while len(sample) > 2 and _n_comparisons(given) > MAX_COMPARISONS:
            sample = sample[: max(2, int(0.8 * len(sample)))]
            given = given[given["who"].isin(sample)]
        self.n_sampled = len(sample) if len(sample) < len(everyone) else None

        both = given.merge(given, on="item").query("who_x < who_y")
        both = both[both.duplicated(["who_x", "who_y"], keep=False)]
        self.pair = both.groupby(["who_x", "who_y"]).ngroup().to_numpy(int)
        self.item = both["item"].to_numpy()
        self.same = (both["label_x"] == both["label_y"]).to_numpy()
        # Number only the (pair, label) cells that occur: all pairs × classes would be too many.
        K = given["label"].to_numpy().max(initial=0) + 1
        cells = self.pair * K + both[["label_x", "label_y"]].to_numpy().T
        occurring, codes = np.unique(cells, return_inverse=True)
        self.cells, self.pair_of_cell = codes.reshape(cells.shape), occurring // K

    def kappas(self, item_weight: np.ndarray) -> np.ndarray:
        weight = item_weight[self.item]
        n = np.bincount(self.pair, weight)
        first, second = (np.bincount(cell, weight, len(self.pair_of_cell)) for cell in self.cells)
        expected = ratio(np.bincount(self.pair_of_cell, first * second), n**2)
        return beyond_chance(ratio(np.bincount(self.pair, weight * self.same), n), expected)

    def describe(self, n_items: int) -> str:
        shared = np.bincount(self.pair)[np.isfinite(self.kappas(np.ones(n_items)))]
        among = f" among {self.n_sampled:,} annotators drawn at random" if self.n_sampled else ""
        if not len(shared):
            return f"undefined: no pair{among} shares two items and uses two labels on them"
        median = np.median(shared)
        caution = " (too few for a sound κ: prefer α)" if median < 10 else ""
        pairs = "1 pair" if len(shared) == 1 else f"mean of {len(shared):,} pairs"
        return f"{pairs}{among}, sharing a median of {median:,.0f} items{caution}"


def _n_comparisons(given: pd.DataFrame) -> int:
    size = np.bincount(given["item"])
    return int(size @ (size - 1)) // 2
