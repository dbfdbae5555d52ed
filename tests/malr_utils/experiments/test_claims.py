import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from malr_utils import results
from malr_utils.experiments import claims, verdicts
from malr_utils.experiments import settings as s

IRIS = ("Iris", s.NOISE)
SMALL = {"panels": [IRIS], "repeats": 2, "p_labels": [0.3], "methods": ["MVsoft", "MA-LR"]}


def test_leads_are_paired_t_intervals_over_repeats():
    wine = results.load("simulation_repeats").query("dataset == 'Wine' and p_label == 0.2")
    lead = claims.leads(wine, [("MA-LR", "Raykar")]).query("metric == 'test_acc'").iloc[0]
    columns = (wine.loc[wine["method"] == method, "test_acc"] for method in ("MA-LR", "Raykar"))
    assert [lead["low"], lead["high"]] == pytest.approx(
        stats.ttest_rel(*columns).confidence_interval()
    )


@pytest.mark.parametrize(("wins", "losses"), [(15, 4), (4, 15), (9, 9), (12, 5)])
def test_mcnemar_matches_statsmodels(wins, losses):
    counts = {"wins over b": wins, "losses to b": losses, "n_items": 300}
    turk = pd.DataFrame([{"dataset": "d", "variant": "v", "metric": "m", "method": "a", **counts}])
    row = claims.mcnemar(turk, [("a", "b")], "v").iloc[0]
    assert row["p_value"] == pytest.approx(mcnemar([[0, wins], [losses, 0]]).pvalue)
    assert row["supports"] == (wins == 15) and row["low"] < row["difference"] < row["high"]


def test_the_rule_for_verdicts():
    tables = [pd.DataFrame({"supports": np.arange(4) < n}) for n in range(5)]
    expected = ["does not hold", "does not hold", "partly", "holds", "holds"]
    assert list(map(claims.verdict, tables)) == expected


def test_stored_verdicts_follow_from_the_stored_tables():
    tables = {name: results.load(name) for name in verdicts.INPUTS}
    pd.testing.assert_frame_equal(verdicts.claims_table(tables), results.load("claims"))
