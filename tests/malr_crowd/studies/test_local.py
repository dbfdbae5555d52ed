import numpy as np
import pandas as pd
import pytest
from scipy import stats

from malr_crowd.studies.local import KEYS, paired, specialists


def test_gains_have_scipys_paired_interval():
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame(rng.normal(80, 3, (20, 3)), columns=["malr", "local", "slope_sd"])
    row = paired(pairs.assign(**dict.fromkeys(KEYS, "a"))).iloc[0]
    interval = stats.ttest_rel(pairs["local"], pairs["malr"]).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(tuple(interval))


def test_a_specialist_knows_at_home_and_guesses_away():
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(20_000, 2)), rng.integers(4, size=20_000)
    right = specialists(X, truth, np.array([[0, 1]]), rng)[:, 0] == truth
    assert right[X[:, 1] > 0].mean() == pytest.approx(0.95 + 0.05 / 4, abs=0.01)
    assert right[X[:, 1] < 0].mean() == pytest.approx(0.05 + 0.95 / 4, abs=0.015)
