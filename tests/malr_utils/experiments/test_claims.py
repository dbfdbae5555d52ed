from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from malr_utils import results
from malr_utils.experiments import claims
from malr_utils.experiments import settings as s


@pytest.fixture(scope="module")
def tables():
    return {name: results.load(name) for name in claims.INPUTS}


def made_up(value):
    """Ten repeats of one panel. `value(method, p_label)` gives the train, test and RMSE values."""
    rng = np.random.default_rng(0)
    rows = [
        ("d", "s", p, method, repeat, *rng.normal(value(method, p), 0.05))
        for p, method, repeat in product(s.P_LABEL, s.SIMULATION_METHODS, range(10))
    ]
    keys = ["dataset", "simulator", "p_label", "method", "repeat"]
    return pd.DataFrame(rows, columns=[*keys, "train_acc", "test_acc", "rmse"])


def mcnemar_row(wins, losses, n=300):
    counts = {"wins over b": wins, "losses to b": losses, "n_items": n}
    turk = pd.DataFrame([{"dataset": "d", "variant": "v", "metric": "m", "method": "a", **counts}])
    return claims.mcnemar(turk, [("a", "b")]).iloc[0]


def test_leads_are_paired_t_intervals_over_repeats():
    wine = results.load("simulation_repeats").query("dataset == 'Wine' and p_label == 0.2")
    lead = claims.leads(wine, [("MA-LR", "Raykar")]).query("metric == 'test_acc'").iloc[0]
    columns = (wine.loc[wine["method"] == method, "test_acc"] for method in ("MA-LR", "Raykar"))
    assert [lead["low"], lead["high"]] == pytest.approx(
        stats.ttest_rel(*columns).confidence_interval()
    )


@pytest.mark.parametrize(("wins", "losses"), [(15, 4), (4, 15), (9, 9), (12, 5)])
def test_mcnemar_matches_statsmodels(wins, losses):
    row = mcnemar_row(wins, losses)
    assert row["p_value"] == pytest.approx(mcnemar([[0, wins], [losses, 0]]).pvalue)
    assert row["supports"] == (wins == 15) and row["low"] < row["difference"] < row["high"]
    assert row["contradicts"] == (losses == 15)


@pytest.mark.parametrize(("n", "discordant"), [(300, 32), (300, 54), (5428, 600)])
def test_a_detectable_gap_is_detected_four_times_in_five(n, discordant):
    gap, share = mcnemar_row(discordant / 2, discordant / 2, n)["detectable"] / 100, discordant / n
    chances = [(share + gap) / 2, (share - gap) / 2, 1 - share]
    wins, losses, _ = np.random.default_rng(0).multinomial(n, chances, 4000).T
    assert (stats.binom.cdf(losses, wins + losses, 0.5) < 0.025).mean() == pytest.approx(0.8, 0.05)


@pytest.mark.parametrize(
    ("outcomes", "word", "expected"),
    [
        ("+++-", None, "holds"),
        ("++--", None, "partly"),
        ("++??", None, "partly"),
        ("+??-", None, "unproven"),
        ("????", None, "unproven"),
        ("+?--", None, "does not hold"),
        ("", "most_of", "unproven"),
        ("++-++-", "most_of", "holds"),
        ("++++++--", "most_of", "partly"),  # most of the first half, but not of the second
        ("++------", "can_in", "does not hold"),
        ("++++----", "can_in", "holds"),
    ],
)
def test_the_rule_for_verdicts(outcomes, word, expected):
    signs = pd.Series(list(outcomes))
    table = pd.DataFrame({"supports": signs == "+", "contradicts": signs == "-"})
    if word:
        table[word] = signs.index < len(signs) / 2
    assert claims.verdict(table) == expected


def test_a_table_with_support_alone_is_judged_by_its_share():
    tables = [pd.DataFrame({"supports": np.arange(4) < n}) for n in range(5)]
    expected = ["does not hold", "does not hold", "partly", "holds", "holds"]
    assert list(map(claims.verdict, tables)) == expected


@pytest.mark.parametrize(
    ("lead", "expected"),
    [(lambda p: 5 + 4 * p, "does not hold"), (lambda p: -1 - 4 * p, "holds")],
    ids=["ahead, but less so with few answers", "behind, but less so with few answers"],
)
def test_claim_3_is_about_the_trend(lead, expected):
    repeats = made_up(lambda method, p: [80 + lead(p) * (method == s.AUTHORS)] * 3)
    assert claims.verdict(claims.loses_less_with_few_answers(repeats)) == expected


@pytest.mark.parametrize(("sign", "expected"), [(-1, "holds"), (1, "partly")])
def test_claim_10_wants_the_better_method_to_have_the_lower_rmse(sign, expected):
    rank = s.SIMULATION_METHODS.index
    repeats = made_up(lambda method, _: np.array([1, 1, sign]) * rank(method) + 50)
    assert claims.verdict(claims.train_accuracy_carries_over(repeats)) == expected


def test_the_ranking_reads_the_papers_features_alone(tables):
    table3 = tables["table3"]
    ranking = claims.ranking(pd.concat([table3, table3.assign(features="librosa", test_acc=99)]))
    assert ranking["best in the paper"].tolist() == ["MA-LR"] * 4
    music = table3.query("features == 'marsyas'").set_index("method")
    assert ranking.loc["music, train", "best here"] == music["train_acc"].idxmax()
    assert ranking.iloc[:, -1].between(0, 5).all()


def test_stored_verdicts_follow_from_the_stored_tables(tables):
    pd.testing.assert_frame_equal(claims.claims_table(tables), results.load("claims"))


def test_each_part_of_claim_9_follows_its_own_evidence(tables):
    def judged(exact):
        chain = {"tractability": results.load("tractability").assign(exact=exact)}
        table = claims.claims_table(tables | chain)
        return table.loc[table["claim"].str.startswith("9"), "verdict"].tolist()

    assert judged(exact=True) == ["does not hold", "unproven"]
    assert judged(exact=False) == ["holds", "unproven"]


def test_the_folds_count_toward_claim_8(tables):
    folds = results.load("cross_validation_folds")
    better = folds.assign(test_acc=folds["test_acc"] + 10 * (folds["method"] == s.AUTHORS))
    table = claims.comparisons(tables | {"cross_validation_folds": better})["8"]
    assert table.query("split == 'cross-validation'")["supports"].tolist() == [True, True]
    assert claims.verdict(table) == "partly"
