"""What the two kinds of agreement share: chance correction and bootstrap intervals."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Seed = int | np.random.Generator | None
Values = float | np.ndarray
Measures = Callable[[np.ndarray], dict[str, float]]  # from a weight per unit to named values


def with_intervals(measures: Measures, n_units: int, n_boot: int, seed: Seed) -> pd.DataFrame:
    """Each measure's value and 95% interval, from resampling the units (items or sentences)."""
    table = pd.Series(measures(np.ones(n_units))).rename_axis("measure").to_frame("value")
    if n_units < 2 or n_boot < 2:
        return table.assign(low=np.nan, high=np.nan)
    rng = np.random.default_rng(seed)
    draws = (rng.integers(n_units, size=n_units) for _ in range(n_boot))
    again = pd.DataFrame([measures(np.bincount(d, minlength=n_units) * 1.0) for d in draws])
    # A resample holds fewer distinct units, which drags the κ of a small overlap toward zero.
    # So the percentiles are moved until the resamples' mean is the value.
    again = (again - again.mean() + table["value"]).clip(again.min().clip(upper=0), 1, axis=1)
    return table.assign(low=again.quantile(0.025), high=again.quantile(0.975))


def ratio(top: Values, bottom: Values) -> np.ndarray:
    """NaN where the denominator, which is never negative, is zero up to rounding."""
    return top / np.where(bottom > 1e-12, bottom, np.nan)


def beyond_chance(observed: Values, expected: Values) -> np.ndarray:
    """The form of every κ and of α."""
    return ratio(observed - expected, 1 - expected)


def mean_defined(values: np.ndarray) -> float:
    return float(ratio(np.nansum(values), np.isfinite(values).sum()))
