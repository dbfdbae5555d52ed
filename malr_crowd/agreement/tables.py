"""Agreement on a table of answers with gaps. A gap is never a class."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from malr_crowd.agreement.bootstrap import Seed, beyond_chance, mean_defined, ratio, with_intervals
from malr_crowd.agreement.pairs import Pairs
from malr_crowd.agreement.scale import LEVELS, positions
from malr_utils.answers import Answers

NO_NAMES = "undefined: it compares two annotators, and these have no names"


def table_agreement(
    answers: Answers | ArrayLike,
    n_boot: int | None = None,
    random_state: Seed = 0,
    level: str = "nominal",
) -> pd.DataFrame:
    """Mean pairwise Cohen's κ, Fleiss' κ, Krippendorff's α and raw agreement.

    `answers` is an `Answers` or a matrix of items × annotators. The columns are value, low and
    high (a 95% bootstrap interval over items) and note. An undefined value is NaN.
    By default there are 1,000 resamples, and as few as 100 for a very large table.

    At the ordinal or interval `level`, α gives credit for near misses, and there are three more
    rows: weighted_kappa (quadratic weights), linear_weighted_kappa and nominal_alpha.
    """
    answers = answers if isinstance(answers, Answers) else Answers.from_matrix(answers)
    answers = answers.once_each()
    if level not in LEVELS:
        raise ValueError(f"level must be one of {', '.join(LEVELS)}, not {level!r}.")
    if (n_raters := np.count_nonzero(answers.per_annotator)) < 2:
        found = "only one gave answers" if n_raters else "there are no answers"
        raise ValueError(f"Agreement needs at least two annotators, but {found}.")
    given, scale, scale_in_words = _pairable(answers, level)
    pooled = _Pooled(given, len(answers.classes))
    pairs = Pairs(given[:0] if answers.anonymous else given, scale, random_state)

    def measures(weight: np.ndarray) -> dict[str, float]:
        values = {name: mean_defined(each) for name, each in pairs.kappas(weight).items()}
        values |= pooled.nominal(weight)
        if scale is not None:
            values["nominal_alpha"] = values["krippendorff_alpha"]
            places = pooled.mid_ranks(weight) if level == "ordinal" else scale
            values["krippendorff_alpha"] = pooled.interval_alpha(weight, places)
        return values

    if n_boot is None:
        n_boot = int(np.clip(1e8 / (1 + len(given) + len(pairs.item)), 100, 1000))
    table = with_intervals(measures, pooled.n_items, n_boot, random_state)

    used = f"{len(given):,} of {answers.n_answers:,} answers are pairable"
    used += f", on {pooled.n_items:,} items"
    by_pair = NO_NAMES if answers.anonymous else pairs.describe(pooled.n_items)
    notes = {"cohen_kappa": [by_pair]}
    if scale is not None:
        notes = dict.fromkeys(table.index, ["only equal labels agree"]) | {
            "cohen_kappa": [by_pair, "only equal labels agree"],
            "weighted_kappa": [by_pair, f"quadratic weights on {scale_in_words}"],
            "linear_weighted_kappa": [by_pair, f"linear weights on {scale_in_words}"],
            "krippendorff_alpha": [f"{level} level"],
        }
    table["note"] = ["; ".join([*notes.get(name, []), used]) for name in table.index]
    if given["label"].nunique() < 2:
        same = "everyone always gives the same label, so chance alone explains the agreement"
        why = same if pooled.n_items else "no item was answered by two annotators"
        table.loc[table["value"].isna(), "note"] = f"undefined: {why}; {used}"
    return table


def pair_agreement(answers: Answers, random_state: Seed = 0) -> pd.DataFrame:
    """Cohen's κ and raw agreement for each pair of annotators who share two items or more."""
    given = _pairable(answers.once_each(), "nominal")[0]
    pairs = Pairs(given[:0] if answers.anonymous else given, None, random_state)
    n, codes = pairs.n_shared.to_numpy(), pairs.n_shared.index.to_frame().to_numpy(int).T
    columns = {
        "cohen_kappa": pairs.kappas(np.ones(len(answers)))["cohen_kappa"],
        "raw_agreement": np.bincount(pairs.pair, pairs.same) / n,
        "n_items": n,
    }
    return pd.DataFrame(columns, pd.MultiIndex([answers.annotators] * 2, codes, names=["a", "b"]))


def _pairable(answers: Answers, level: str) -> tuple[pd.DataFrame, np.ndarray | None, str]:
    """The answers that share their item with another, and the place of each label's code."""
    label, scale, in_words = answers.label, None, ""
    if level != "nominal":
        places, in_words = positions(answers, level)
        order = np.argsort(places, kind="stable")
        label = np.argsort(order)[label]
        scale = places[order] - places.min()
        steps = np.diff(np.unique(scale))
        scale /= steps.min() if len(steps) else 1  # the unit changes no measure, only rounding
    given = pd.DataFrame({"item": answers.item, "who": answers.annotator, "label": label})
    given = given[given.duplicated("item", keep=False)]
    return given.assign(item=pd.factorize(given["item"], sort=True)[0]), scale, in_words


class _Pooled:
    """The measures that need only each item's votes, and not who gave them."""

    def __init__(self, given: pd.DataFrame, n_classes: int) -> None:
        self.n_items = given["item"].nunique()
        entries = np.ones(len(given)), (given["item"], given["label"])
        self.votes = sparse.csr_array(entries, shape=(self.n_items, n_classes))
        self.size = self.votes.sum(axis=1)
        same = self.votes.power(2).sum(axis=1) - self.size
        self.agreeing = same / (self.size * (self.size - 1))  # the share of an item's pairs

    def nominal(self, weight: np.ndarray) -> dict[str, float]:
        # Fleiss weighs the items alike; Krippendorff weighs the answers alike.
        raw, n = ratio(weight @ self.agreeing, self.n_items), weight @ self.size
        shares, totals = ratio((weight / self.size) @ self.votes, self.n_items), weight @ self.votes
        observed = ratio((weight * self.size) @ self.agreeing, n)
        expected = ratio(totals @ (totals - 1), n * (n - 1))
        return {
            "fleiss_kappa": float(beyond_chance(raw, shares @ shares)),
            "krippendorff_alpha": float(beyond_chance(observed, expected)),
            "raw_agreement": float(raw),
        }

    def mid_ranks(self, weight: np.ndarray) -> np.ndarray:
        """Ordinal α is interval α on these: classes are as far apart as answers lie between."""
        totals = weight @ self.votes
        return np.cumsum(totals) - totals / 2

    def interval_alpha(self, weight: np.ndarray, places: np.ndarray) -> float:
        """1 − the variance of answers within an item / the variance of all answers."""
        totals, n = weight @ self.votes, weight @ self.size
        places = places - ratio(totals @ places, n)
        squares = self.votes @ places**2 - (self.votes @ places) ** 2 / self.size
        within = ratio((weight * self.size) @ (squares / (self.size - 1)), n)
        return float(1 - ratio(within, ratio(totals @ places**2, n - 1)))
