"""`compare_turk` on a crowd that is not the paper's, and the tables and figure that follow."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

from malr_crowd import CrowdClassifier
from malr_utils import MALR, simulate
from malr_utils.data.turk import TurkData, load_music
from malr_utils.experiments import compare_simulated, compare_turk, interval_table, latex_table
from malr_utils.experiments import settings as s
from malr_utils.experiments.simulation import summarise
from malr_utils.experiments.table3 import right_answers
from malr_utils.plots.claims import table3_figure
from malr_utils.plots.intervals import interval_figure
from malr_utils.plots.paper import simulation_figure

X, y = load_wine(return_X_y=True)
MANUAL = (Path(__file__).parents[3] / "docs/experiments.md").read_text(encoding="utf-8")
SCRIPTS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
PAIR = ["MVhard", "MA-LR"]


def wine(seed=0, numbers=(0, 1, 2)):
    rng, number = np.random.default_rng(seed), np.array(numbers)
    Y = number[simulate.label_flips(y[::2], 3, [0.2, 0.5, 0.6, 0.6], rng)]
    return TurkData(X[::2], X[1::2], number[y[::2]], number[y[1::2]], simulate.hide(Y, 0.7, rng))


class Coin:
    """Never the same twice."""

    def __init__(self, on_fit=lambda X, Y: None):
        self.fit = on_fit

    def predict(self, X):
        return np.random.default_rng().integers(3, size=len(X))


@pytest.fixture(scope="module")
def tables():
    return [compare_turk(PAIR, {name: wine(seed)}) for seed, name in enumerate("ab")]


@pytest.fixture(scope="module")
def folds():
    crowd = {"c": replace(wine(), test=None, test_gold=None)}
    return compare_turk(PAIR, crowd, answers_per_item=[None, 1], repeats=2, scoring="f1_macro")


@pytest.mark.parametrize("options", [{}, {"folds": 3, "repeats": 1, "answers_per_item": 2}])
def test_neither_the_classes_numbers_nor_the_features_units_matter(options):
    def scores(data):
        table = compare_turk(s.METHODS, {"d": data}, **options)
        return table[["train_acc", "test_acc", "prior_sd"]]

    other = wine(numbers=(2, 0, 1))
    other = replace(other, train=1000 * other.train + 5, test=1000 * other.test + 5)
    pd.testing.assert_frame_equal(scores(other), scores(wine()))


def test_one_sigma_for_all_from_neither_gold_nor_test_items():
    methods = {name: name for name in PAIR} | {"asks": MALR(None), "own": MALR(7), "coin": Coin()}
    sigmas = compare_turk(methods, wine())["prior_sd"]
    np.testing.assert_array_equal(sigmas, [sigmas[0]] * 3 + [7, np.nan])
    blind = replace(wine(), train_gold=None, test=-X[:9], test_gold=y[-9:])
    assert compare_turk(PAIR, blind)["prior_sd"][0] == sigmas[0] != s.TURK.prior_sd
    assert compare_turk(PAIR, wine(), estimator=GaussianNB())["prior_sd"].isna().all()


@pytest.mark.needs("music")
def test_the_settings_follow_the_crowd_and_not_its_name():
    table = compare_turk("MVsoft", {"music": wine(), "mine": load_music()})
    assert (table["prior_sd"] == s.TURK.prior_sd).tolist() == [False, True]
    assert table["paper_test_acc"].notna().tolist() == [False, True]
    assert compare_turk("MVsoft", "music", answers_per_item=1)["paper_test_acc"].isna().all()


def test_folds_hold_out_items_with_their_answers_and_thinning_keeps_real_ones():
    data, seen = replace(wine(), train=np.c_[np.arange(89.0)], test=None), []
    spy = {"spy": Coin(lambda X, Y: seen.append((X[:, 0].astype(int), Y)))}
    compare_turk(spy, data, folds=4, repeats=1, answers_per_item=[1, 2], settings=s.TURK, n_jobs=1)
    assert (np.bincount(np.concatenate([items for items, _ in seen[:4]])) == 3).all()
    for (items, one), (_, two) in zip(seen[:4], seen[4:], strict=True):
        real = data.answers[items]
        for n, Y in (1, one), (2, two):
            assert (np.isfinite(Y).sum(1) == np.isfinite(real).sum(1).clip(max=n)).all()
            assert (real == Y)[np.isfinite(Y)].all()
        assert (one == two)[np.isfinite(one)].all()


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"test": None, "train_gold": None}, {}, "train_gold"),
        ({}, {"repeats": 3}, "give folds"),
        ({}, {"answers_per_item": [0]}, "whole numbers"),
        ({}, {"answers_per_item": 5}, "4 annotators"),
    ],
)
def test_a_design_that_cannot_run_is_refused(change, options, cause):
    with pytest.raises(ValueError, match=cause):
        compare_turk(PAIR, replace(wine(), **change), **options)


def test_joined_tables_give_each_crowds_own_rows(tables, folds):
    apart = pd.concat([interval_table(each, baseline="MVhard") for each in (*tables, folds)])
    joined = pd.concat([*tables, folds])
    stored = pd.read_csv(io.StringIO(joined.to_csv(index=False)))
    for table in joined, stored:
        together = interval_table(table, baseline="MVhard")
        pd.testing.assert_frame_equal(together, apart.reset_index(drop=True), check_like=True)
    assert latex_table(pd.concat(tables)).count("MA-LR") == 2
    with pytest.raises(ValueError, match="own name"):
        interval_table(pd.concat(tables).assign(dataset="same"))


def test_nothing_reads_the_index(tables):
    runs = compare_simulated(PAIR, "Iris", p_labels=[0.5, 1], repeats=2, folds=2, per_repeat=True)

    def drawn(figure):
        return [np.asarray(line.get_xdata()).tolist() for ax in figure.axes for line in ax.lines]

    for function, table in [
        (latex_table, runs),
        (latex_table, summarise(runs)),
        (lambda table: summarise(table).to_csv(), runs),
        (lambda table: drawn(simulation_figure(table)), summarise(runs)),
        (lambda table: drawn(table3_figure(table)), pd.concat(tables, ignore_index=True)),
        (lambda table: drawn(interval_figure(table)), interval_table(runs)),
    ]:
        assert str(function(table.set_axis([0] * len(table)))) == str(function(table))


def test_a_lead_is_of_the_fits_in_the_table_and_of_the_items_with_gold():
    gold = np.where(np.arange(89) < 60, y[1::2], np.nan)
    table = compare_turk({"a": Coin(), "b": Coin()}, replace(wine(), test_gold=gold))
    row = interval_table(table, baseline="b").iloc[0]
    assert row["difference"] == pytest.approx(table["test_acc"][0] - table["test_acc"][1])
    n_right = round(0.6 * row["mean"])
    for end in row[["ci_low", "ci_high"]] / 100:  # where the score test is just significant
        assert abs(n_right - 60 * end) == pytest.approx(1.96 * (60 * end * (1 - end)) ** 0.5, 1e-3)


def test_intervals_on_folds_allow_for_their_overlap(folds):
    scores = folds.query("answers_per_item == 1").set_index("method")["test_acc"]
    leads = scores["MA-LR"].to_numpy() - scores["MVhard"].to_numpy()
    half_width = stats.t.ppf(0.975, 9) * np.sqrt((1 / 10 + 1 / 4) * leads.var(ddof=1))
    row = interval_table(folds, baseline="MVhard").iloc[1]
    assert [row["low"], row["high"]] == pytest.approx(leads.mean() + half_width * np.r_[-1, 1])
    assert interval_table(folds, "train_acc")["ci_low"].isna().all()
    with pytest.raises(ValueError, match="interval_table"):
        summarise(folds)


def test_right_answers_know_their_part_and_are_never_pooled(tables):
    right = right_answers("a", wine(), PAIR)
    assert latex_table(right["test"], baseline="MVhard") == latex_table(
        tables[0], baseline="MVhard"
    )
    assert latex_table(right["train"]) == latex_table(tables[0], "train_acc")
    with pytest.raises(ValueError, match="several crowds"):
        interval_table(pd.concat([right["test"], right_answers("b", wine(1), PAIR)["test"]]))


def test_several_metrics_are_columns_and_no_name_joins_the_row_before(folds):
    names = {"MVhard": "[ours]", "MA-LR": "*star"}
    text = latex_table(folds.replace({"method": names}), ["test_acc", "test_f1_macro"])
    assert re.search(r"Test accuracy .* & Test F1 macro", text) and "\nall & " in text
    last = folds.query("answers_per_item.isna() and method == 'MA-LR'").mean(numeric_only=True)
    assert re.search(rf"\${last.test_acc:.1f}\\ .* & \${last.test_f1_macro:.3f}\\ .*\n\\b", text)
    alone = latex_table(folds.replace({"method": names}).query("answers_per_item == 1"))
    assert "ours]" in alone and not re.search(r"\n\s*[\[*]", alone)


def test_figures_of_ones_own_crowds_show_the_intervals_and_not_the_paper(tables, folds):
    leads = interval_table(folds, baseline="MVhard")
    figure = interval_figure(leads)
    drawn = [ax.collections[0].get_segments()[0][:, 0] for ax in figure.axes]
    np.testing.assert_allclose(drawn, leads[["low", "high"]].dropna())
    assert [ax.get_title() for ax in figure.axes] == ["Answers an item: 1", "Answers an item: all"]
    assert figure.get_suptitle() == table3_figure(tables[0]).get_suptitle() == ""


def test_dawid_skene_is_the_textbook_rounds_and_ignores_the_features():
    data = wine()
    Y = data.answers[np.isfinite(data.answers).any(axis=1)]
    said = Y[:, :, None] == np.arange(3)  # item, annotator, answer
    truth = said.sum(1) / said.sum((1, 2))[:, None]
    shares = truth.mean(0)
    for _ in range(10):
        counts = np.einsum("ik,irj->rkj", truth, said)
        counts += 6 * counts.sum(0) / counts.sum((0, 2))[:, None]
        log_confusion = np.log(counts / counts.sum(2, keepdims=True))
        truth = shares * np.exp(np.einsum("irj,rkj->ik", said, log_confusion))
        truth /= truth.sum(1, keepdims=True)
    model = s.make_model(s.DAWID_SKENE, [0, 1, 2], s.SIMULATION).fit(X[: len(Y)], Y)
    np.testing.assert_allclose(model.consensus_proba_, truth)


def test_the_manuals_objects_are_methods():
    names = {}
    exec(next(script for script in SCRIPTS if "CrowdClassifier" in script), names)
    assert isinstance(names["methods"]["ours"], CrowdClassifier)
    assert compare_turk(names["methods"], wine())["test_acc"].min() > 75


@pytest.mark.proof
@pytest.mark.needs("with_features/labelme")
def test_the_manuals_script_on_labelme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, script = {}, SCRIPTS[1]
    with parallel_config("sequential"):  # two folds, once, to keep it short
        monkeypatch.setattr(s, "CROWD_FOLDS", 2)
        monkeypatch.setattr(s, "CROWD_REPEATS", 1)
        exec(script, names)
    assert len(script.splitlines()) < 30
    assert b"/MediaBox [ 0 0 237.6 " in Path("leads.pdf").read_bytes()
    whole = names["leads"].query("dataset == 'Test set' and answers_per_item.isna()")
    assert whole["mean"].min() > 80
    assert all(f"{mean:.1f}" in Path("scores.tex").read_text() for mean in whole["mean"])
