"""Is one method better than another? Compare them on the same items, repeats or folds."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.typing import SeriesGroupBy
from scipy import stats

Z_95 = 1.96  # 95% of a normal distribution lies within so many deviations of its mean


class Difference(NamedTuple):
    """The first method's lead over the second, its 95% interval, and a two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


def paired_difference(
    first: ArrayLike, second: ArrayLike, n_folds: int | None = None
) -> Difference:
    """Compare two methods' results, pair by pair. Two Series are paired by their index.

    - True or False for each item, as in `predicted == gold`: McNemar's exact test, with the lead
      in percentage points.
    - A score for each independent repeat: the paired t test, with the lead in the scores' units.
    - A score for each fold of a (repeated) cross-validation: give `n_folds`, the folds in one
      repeat. Folds share training items, so the t test has Nadeau and Bengio's (2003) correction.
    """
    a, b = _in_pairs(first, second)
    if a.dtype == b.dtype == bool and n_folds is None:
        return item_difference(int((a & ~b).sum()), int((b & ~a).sum()), len(a))
    if bool in (a.dtype, b.dtype):
        raise ValueError("Give True or False for both methods and no n_folds, or scores for both.")
    if n_folds is not None and (n_folds < 2 or len(a) % n_folds):
        raise ValueError(f"{len(a)} scores are not whole repeats of {n_folds} folds.")
    leads = pd.DataFrame({"lead": a.astype(float) - b.astype(float)})
    overlap = 1 / (n_folds - 1) if n_folds else 0  # test items per training item
    widening = np.sqrt(1 + len(a) * overlap)
    lead, low, high = mean_interval(leads, widening).loc["lead"].tolist()
    if low == high:
        return Difference(lead, low, high, p_value=float(lead == 0))
    t = abs(lead) / (widening * leads["lead"].sem())
    return Difference(lead, low, high, p_value=2 * float(stats.t.sf(t, len(a) - 1)))


def mean_interval(values: pd.DataFrame | SeriesGroupBy, widening: float = 1) -> pd.DataFrame:
    """The mean of each column, or of each group, and its 95% t interval from `low` to `high`."""
    mean = values.mean()
    half_width = widening * values.sem() * stats.t.ppf(0.975, values.count() - 1)
    return pd.DataFrame({"mean": mean, "low": mean - half_width, "high": mean + half_width})


def item_difference(wins: int, losses: int, n_items: int) -> Difference:
    """From the items that only one method gets right. The interval is Agresti and Min's (2005)."""
    centre = (wins - losses) / (n_items + 2)
    half_width = Z_95 * (wins + losses + 1 - (n_items + 2) * centre**2) ** 0.5 / (n_items + 2)
    low, high = max(centre - half_width, -1), min(centre + half_width, 1)
    p_value = min(1.0, 2 * float(stats.binom.cdf(min(wins, losses), wins + losses, 0.5)))
    return Difference(100 * (wins - losses) / n_items, 100 * low, 100 * high, p_value)


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's correction: p-values that allow for how many tests were made."""
    order, n = np.argsort(p_values.to_numpy()), len(p_values)
    corrected = np.maximum.accumulate(p_values.to_numpy()[order] * np.arange(n, 0, -1))
    return pd.Series(corrected.clip(max=1)[np.argsort(order)], p_values.index)


def _in_pairs(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    are_named = isinstance(first, pd.Series) and isinstance(second, pd.Series)
    a, b = (pd.Series(x if are_named else np.asarray(x)).infer_objects() for x in (first, second))
    if len(a) != len(b) or len(a) < 2:
        raise ValueError(f"Each method needs the same two or more results: {len(a)} and {len(b)}.")
    if not a.index.equals(b.index):
        if not (a.index.is_unique and a.index.isin(b.index).all()):
            raise ValueError(
                "The two Series have different indexes, so their pairs are unknown. Index both by "
                "item or repeat, or pass .to_numpy() to pair them by position."
            )
        b = b[a.index]
    if a.isna().any() or b.isna().any():
        raise ValueError("A result is missing. Keep only the pairs that both methods have.")
    return a.to_numpy(), b.to_numpy()
