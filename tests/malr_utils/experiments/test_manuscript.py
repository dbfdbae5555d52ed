"""Sweeps, scorers, and figures and tables that can go into a manuscript."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from matplotlib.colors import to_rgb
from scipy import stats
from sklearn.datasets import load_iris

from malr_utils import simulate
from malr_utils.experiments import compare_simulated, interval_table, latex_table
from malr_utils.experiments.simulation import summarise
from malr_utils.plots.paper import simulation_figure
from malr_utils.plots.style import METHOD_STYLE, method_style

X, y = load_iris(return_X_y=True)
QUICK = {"repeats": 2, "folds": 3, "n_jobs": 1}


@pytest.fixture(scope="module")
def runs():
    """Two noise settings in one table."""
    options = QUICK | {"p_labels": [0.2, 1], "repeats": 3, "per_repeat": True}
    methods = {"50% & co_": "MVhard", "MVsoft": "MVsoft"}
    return pd.concat(
        compare_simulated(methods, "Iris", noise=n, **options) for n in (None, [0.4] * 3)
    )


class Spy:
    def __init__(self, on_fit):
        self.fit = lambda X, Y: on_fit(Y)

    def predict(self, X):
        return np.zeros(len(X))

    def predict_proba(self, X):
        return np.tile([0.5, 0.25, 0.25], (len(X), 1))


def test_the_manuals_script_writes_a_one_column_figure_and_a_paired_table(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/experiments.md").read_text(encoding="utf-8")
    script, names = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[2], {}
    monkeypatch.chdir(tmp_path)
    with parallel_config("sequential"):
        exec(script, names)
    assert len(script.splitlines()) < 40
    pdf = Path("figure.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 237.6 " in pdf and b"/Subtype /Image" not in pdf
    last = names["runs"].query("answers_per_item == 5").set_index("method")["test_acc"]
    low, high = stats.ttest_rel(last["Agreeing"], last["MA-LR"]).confidence_interval()
    assert f"[{low:.1f}, {high:.1f}]" in Path("table.tex").read_text()


def test_sweeps_give_the_crowds_that_they_name():
    seen = []
    sweeps = {"n_annotators": [3, 12], "answers_per_item": [1, 3]}
    table = compare_simulated({"spy": Spy(seen.append)}, "Iris", **sweeps, **QUICK)
    crowds = {(Y.shape[1], *set(np.isfinite(Y).sum(axis=1))) for Y in seen}
    assert crowds == {(3, 1), (3, 3), (12, 1), (12, 3)} == set(table.groupby([*sweeps]).groups)
    figure = simulation_figure(table, metric="test_acc", x="answers_per_item")
    assert [ax.get_title() for ax in figure.axes] == [f"Iris\nAnnotators: {n}" for n in (3, 12)]
    assert figure.axes[0].lines[0].get_xdata().tolist() == [1, 3]


def test_a_resized_crowd_keeps_its_mix_and_has_no_copies():
    rng, truth = np.random.default_rng(0), np.zeros(4000, int)
    for n, expected in (3, [0.1, 0.3, 0.5]), (10, np.repeat([0.1, 0.2, 0.3, 0.4, 0.5], 2)):
        Y = simulate.resize(lambda: simulate.label_flips(truth, 2, np.arange(1, 6) / 10, rng), n)
        np.testing.assert_allclose(Y.mean(axis=0), expected, atol=0.03)
        assert np.unique(Y, axis=1).shape[1] == n


def test_names_and_a_sweep_at_the_papers_values_draw_no_other_crowd():
    def means(datasets, simulator="label flips", **more):
        table = compare_simulated("MVsoft", datasets, simulator, p_labels=[0.3], **QUICK, **more)
        return table["mean"].tolist()

    def flips(X, y, rng):
        return simulate.label_flips(y, 3, [0.3, 0.3], rng)

    assert means("Iris") == means({"a": "Iris"}) == means("Iris", n_annotators=[5])
    assert means({"Wine": (X[9:], y[9:])}, flips) == means(
        {"b": (X[9:], y[9:])}, lambda *a: flips(*a)
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_scorers_when_a_fold_lacks_a_class():
    data, methods = {"d": (X[:102], y[:102])}, {"spy": Spy(lambda Y: None)}
    table = compare_simulated(methods, data, p_labels=[1], scoring="neg_log_loss", **QUICK)
    expected = (50 * np.log(0.5) + 52 * np.log(0.25)) / 102
    assert table.set_index("metric")["mean"]["test_neg_log_loss"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="lack a class"):
        compare_simulated(methods, data, p_labels=[1], scoring="roc_auc_ovr", **QUICK)


def test_a_summary_counts_the_runs_and_keeps_intervals_in_range(runs):
    assert set(summarise(runs, 10)["n_runs"]) == {9}
    two = runs[runs["repeat"] < 2].dropna(subset="test_acc")
    table = summarise(two.assign(test_acc=50 + 40 * two["repeat"])).query("metric == 'test_acc'")
    assert set(zip(table["ci_low"], table["ci_high"], strict=True)) == {(0, 100)}


def test_one_metric_and_two_noise_settings(runs):
    summary = summarise(runs)
    figure = simulation_figure(summary.query("metric == 'test_acc'"), runs)
    assert [[len(line.get_xdata()) for line in ax.lines] for ax in figure.axes] == [[2, 2]] * 2
    assert [text.get_text() for text in figure.legends[0].texts] == ["50% & co_", "MVsoft"]
    with pytest.raises(ValueError, match="two results at one point"):
        simulation_figure(summary.drop(columns="noise"))


def test_ma_lr_is_the_darkest_line_and_no_two_lines_need_colour():
    styles = [*METHOD_STYLE.values(), *(method_style("new", place) for place in range(4))]
    darkest = min(styles, key=lambda style: np.dot(to_rgb(style["color"]), [0.3, 0.59, 0.11]))
    assert darkest is METHOD_STYLE["MA-LR"]
    assert len({style["linestyle"] for style in styles}) == len(styles)


def test_leads_are_paired_within_each_condition(runs):
    row = interval_table(runs, baseline="MVsoft").dropna().iloc[0]
    same = runs.query("noise.notna() and p_label == 0.2").set_index("method")["test_acc"]
    test = stats.ttest_rel(same["50% & co_"], same["MVsoft"])
    expected = [*test.confidence_interval(), test.pvalue]
    assert row[["low", "high", "p_value"]].tolist() == pytest.approx(expected)
    text = latex_table(runs, baseline="MVsoft")
    assert r"50\% \& co\_" in text and r"(\%)" in text and "nan" not in text
    with pytest.raises(ValueError, match="per_repeat"):
        latex_table(summarise(runs), baseline="MVsoft")
