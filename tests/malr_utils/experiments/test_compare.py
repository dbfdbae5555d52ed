"""`compare_simulated` and `compare_turk`, with methods, data and crowds from outside."""

import importlib
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from malr_utils import MALR, Answers, MajorityVoteLR, results, simulate
from malr_utils.data.turk import TurkData
from malr_utils.experiments import compare_simulated, compare_turk
from malr_utils.experiments import settings as s
from malr_utils.experiments.simulation import references
from malr_utils.plots.claims import table3_figure
from malr_utils.plots.paper import simulation_figure

X, y = load_iris(return_X_y=True)
NAMES = np.array(["a", "b", "c"])
QUICK = {"p_labels": [0.5], "repeats": 2, "folds": 3, "n_jobs": 1}


class Pool:
    """MVsoft, written with scikit-learn. It has no get_params, and its fit returns nothing."""

    def fit(self, X, Y):
        item, annotator = np.nonzero(~np.isnan(Y))
        self.model = LogisticRegression(C=4, fit_intercept=False, solver="newton-cg", tol=1e-8)
        self.model.fit(np.c_[X, np.ones(len(X))][item], Y[item, annotator])

    def predict(self, X):
        return self.model.predict(np.c_[X, np.ones(len(X))])


class Says:
    def __init__(self, answer=lambda X: np.zeros(len(X)), on_fit=lambda X, Y: None):
        self.predict, self.fit = answer, on_fit


def means(table, method):
    return table.loc[table["method"] == method, "mean"].tolist()


def test_outside_methods_score_as_the_papers_own_do():
    methods = {"pool": Pool(), "MVsoft": "MVsoft", "MA-LR": "MA-LR"}
    methods["object"] = MALR(max_iter=10, tol=0, ties="first")
    table = compare_simulated(methods, "Iris", **QUICK)
    assert table.columns.tolist() == results.load("simulation").columns.tolist()
    assert set(table["n_runs"]) == {6}
    assert means(table, "pool") == means(table, "MVsoft") != means(table, "MA-LR")
    assert means(table, "object") == means(table, "MA-LR")


def test_the_defaults_give_the_stored_rows():
    fresh = compare_simulated(p_labels=[0.2], repeats=1, n_jobs=1, per_repeat=True).round(4)
    stored = pd.concat(map(results.load, ["simulation_repeats", "supplement_repeats"]))
    stored = stored.query("dataset in ['Iris', 'Wine'] and simulator == 'label flips'")
    stored = stored.query("repeat == 0 and p_label == 0.2").reset_index(drop=True)
    pd.testing.assert_frame_equal(fresh, stored)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"folds": 4},
        {"noise": [0.1, 0.7]},
        {"simulator": s.NOISE},
        {"p_labels": 0.9},
        {"estimator": GaussianNB()},
    ],
)
def test_each_setting_changes_the_result(change):
    before, after = (compare_simulated("MVsoft", "Iris", **QUICK | c) for c in ({}, change))
    assert means(before, "MVsoft") != means(after, "MVsoft")


def test_a_method_sees_standardised_columns_and_the_crowd_that_was_asked_for():
    seen = []
    spy = Says(on_fit=lambda X, Y: seen.append((X, Y)))
    data = {"d": (np.c_[y, X][::-1], y[::-1])}
    compare_simulated({"spy": spy}, data, noise=[0, 1], **QUICK)
    for features, Y in seen:
        np.testing.assert_allclose(features.std(axis=0), 1)
        truth = np.unique(features[:, 0], return_inverse=True)[1]
        assert Y.shape == (100, 2) and 0.35 < np.isnan(Y).mean() < 0.65
        assert ((Y[:, 0] == truth) | np.isnan(Y[:, 0])).all() and (Y[:, 1] != truth).all()
    assert len(seen) == 6


def test_a_method_cannot_spoil_the_next_ones_data():
    vandal = Says(lambda X: X.fill(0) or np.zeros(len(X)), lambda X, Y: (X.fill(0), Y.fill(0)))
    alone = compare_simulated({"pool": Pool()}, "Iris", **QUICK)
    after = compare_simulated({"vandal": vandal, "pool": Pool()}, "Iris", **QUICK)
    assert means(alone, "pool") == means(after, "pool")


@pytest.mark.parametrize(
    "data",
    [
        (pd.DataFrame(X, index=range(300, 150, -1)), pd.Series(NAMES[y], dtype="category")),
        (X.tolist(), NAMES[y].tolist()),
        (sparse.csr_array(X), pd.DataFrame({"species": 10 * y - 1})),
    ],
)
def test_the_form_of_the_data_changes_nothing(data):
    tables = [compare_simulated("MVsoft", {"d": source}, **QUICK) for source in ((X, y), data)]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("simulator", [s.FLIPS, s.NOISE])
def test_a_column_of_categories_and_a_class_of_one(simulator):
    data = {"d": (pd.DataFrame({"kind": NAMES[y]}), [*NAMES[y[:-1]], "rare"])}
    table = compare_simulated(
        {"MA-LR": "MA-LR", "pool": Pool()}, data, simulator, noise=[0], **QUICK
    )
    assert table.query("metric == 'test_acc'")["mean"].tolist() == pytest.approx([14900 / 150] * 2)


def test_the_readers_own_simulator():
    def liar(X, y, rng):
        return np.c_[(y + 1) % 3, np.full(len(y), np.nan)]

    table = compare_simulated("MVsoft", "Iris", liar, per_repeat=True, **QUICK)
    assert set(table["simulator"]) == {"liar"} and table["test_acc"].max() < 10
    assert table.query("method == 'annotator 1'")["train_acc"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"simulator": "model_noise"}, "'label flips', 'model noise'"),
        ({"methods": ["MALR"]}, "'MVsoft', .*'MA-LR'"),
        ({"methods": {"m": s.GOLD}}, "Unknown method"),
        ({"methods": {"m": MALR}}, "'m' must be an object"),
        ({"methods": [MALR()]}, "in a dict"),
        ({"datasets": {"d": (pd.DataFrame({"id": map("i{}".format, range(150))}), y)}}, "'id'"),
        ({"datasets": ["iris"]}, "Iris, Parkinsons"),
        ({"datasets": (X, y)}, "a name"),
        ({"datasets": {"d": (X, y[1:])}}, "'d'.*150 rows"),
        ({"datasets": {"d": (X, [None, *y[1:]])}}, "'d'.*150 rows"),
        ({"datasets": {"d": (X, X[:, 0])}}, "'d'.*continuous"),
        ({"datasets": {"d": (X * np.nan, y)}}, "'d'.*NaN"),
        ({"noise": [10, 30]}, "noise must"),
        ({"noise": []}, "noise must"),
        ({"p_labels": [0, 1]}, "p_labels must"),
        ({"n_annotators": [0, 3]}, "n_annotators must"),
        ({"answers_per_item": [2.5]}, "answers_per_item must"),
        ({"answers_per_item": [6]}, "5 annotators cannot give 6"),
        ({"scoring": "auc"}, "not a valid scoring"),
        ({"methods": {"m": Says()}, "scoring": "neg_log_loss"}, "'m'.*predict_proba"),
        ({"repeats": 0}, "one repeat"),
        ({"simulator": lambda X, y, rng: y}, "items × annotators"),
        ({"simulator": lambda X, y, rng: y[:, None] - 1}, "of 0 to 2"),
        ({"methods": {"m": Says(on_fit=lambda X, Y: 1 / 0)}}, "'m' failed on Iris.*ZeroDivision"),
        ({"methods": {"m": Says(lambda X: X[:, :3])}}, "'m'.*one class for each"),
        ({"methods": {"m": Says(lambda X: None)}}, "'m'.*one class for each"),
        ({"methods": {"m": Says(lambda X: X[:, 0] * np.nan)}}, "'m'.*predicted nan"),
        ({"methods": {"m": Says(lambda X: ["a"] * len(X))}}, "'m'.*predicted 'a'"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare_simulated(**{"methods": "MVsoft", "datasets": "Iris"} | QUICK | change)


def test_neither_checkpoints_nor_workers_keep_an_edited_class(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    options = QUICK | {"n_jobs": 2, "checkpoints": tmp_path / "checkpoints"}
    for answer, accuracy in ("0", 40), ("1 + 1", 20):
        (tmp_path / "edited.py").write_text(
            "class Mine:\n def fit(self, X, Y): pass\n"
            f" def predict(self, X): return [{answer}] * len(X)"
        )
        importlib.invalidate_caches()
        mine = importlib.reload(importlib.import_module("edited")).Mine()
        with pytest.warns(UserWarning, match="No checkpoints"):
            table = compare_simulated({"mine": mine}, {"d": (X[:125], y[:125])}, **options)
        assert means(table, "mine")[-1] == pytest.approx(accuracy, abs=0.1)


def test_references_against_scikit_learn():
    table = references({"d": (X[:125], y[:125])}, repeats=3, n_jobs=1).query("metric == 'test_acc'")
    peer = make_pipeline(StandardScaler(), LogisticRegression(C=4))
    expected = 100 * cross_val_score(peer, X[:125], y[:125], cv=10).mean()
    assert means(table, s.GOLD) == pytest.approx([expected], abs=2)
    assert means(table, s.COMMONEST) == pytest.approx([40], abs=0.1)


@pytest.mark.parametrize("name", ["simulation", "supplement"])
def test_stored_references_are_complete_and_current(name):
    stored = results.load(f"{name}_references")
    assert len(stored) == 6 * 2 * 2 and set(stored["n_runs"]) == {300}
    if name == "simulation":
        wine = stored.query("dataset == 'Wine'")["mean"]
        np.testing.assert_allclose(references("Wine", n_jobs=1)["mean"], wine, atol=1e-4)


def test_labels_in_another_order_are_refused():
    def compare(X, y):
        return compare_simulated("MVsoft", {"d": (X, y)}, **QUICK)

    items = [f"item {n}" for n in range(150)]
    shuffled = pd.Series(y, items).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="y.loc"):
        compare(pd.DataFrame(X, items), shuffled)
    in_order = compare(pd.DataFrame(X, items), shuffled.loc[items])
    pd.testing.assert_frame_equal(in_order, compare(X, y))
    with pytest.raises(ValueError, match="0 where y has 149"):
        compare(pd.DataFrame(X), pd.Series(y)[::-1])


def test_checkpoints_may_be_named_by_a_string(tmp_path):
    compare_simulated("MVsoft", "Iris", checkpoints=str(tmp_path), **QUICK)
    assert len(list(tmp_path.iterdir())) == QUICK["repeats"]


def test_a_band_of_two_repeats_stays_between_0_and_100():
    table = compare_simulated("MVsoft", "Iris", **QUICK).assign(ci_low=-20.0, ci_high=120.0)
    heights = simulation_figure(table).axes[2].collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (0, 100)


def test_the_figure_asks_for_a_summary():
    with pytest.raises(ValueError, match="summarise"):
        simulation_figure(compare_simulated("MVsoft", "Iris", per_repeat=True, **QUICK))


def test_the_figure_draws_any_method_and_the_references():
    table = compare_simulated({"_mine": Pool(), "MA-LR": "MA-LR"}, "Iris", **QUICK)
    levels = references("Iris", repeats=2, n_jobs=1)
    figure = simulation_figure(table, references=levels)
    drawn = {line.get_label(): line.get_ydata()[0] for line in figure.axes[2].lines}
    assert drawn["_mine"] == means(table, "_mine")[-1]
    assert drawn["Trained on gold labels"] == means(levels, s.GOLD)[-1]
    assert [note.get_text() for note in figure.axes[2].texts] == ["↓ Commonest class: 33%"]
    drawn = {line.get_label(): line.get_ydata()[0] for line in figure.axes[1].lines}
    assert drawn["Always the commonest class"] == pytest.approx(100 / 3)
    assert [text.get_text() for text in figure.legends[0].texts] == list(drawn)
    with pytest.raises(ValueError, match="label flips"):
        simulation_figure(table, simulator="label_flips")


@pytest.fixture
def crowd():
    items = pd.Index([f"item {n}" for n in range(150)])
    features, gold = pd.DataFrame(X, items), pd.Series(NAMES[y], items)
    labels = simulate.label_flips(y[::2], 3, [0.1, 0.3, 0.7], np.random.default_rng(0))
    long = pd.DataFrame(NAMES[labels], items[::2]).stack().sample(frac=0.8, random_state=0)
    answers = Answers.from_columns(*map(long.index.get_level_values, (0, 1)), long.to_numpy())
    return TurkData(features[::2], features[1::2], gold[::2], gold[1::2], answers)


def turk(data, methods=None):
    methods = methods or {"pool": Pool(), "MVsoft": "MVsoft"}
    free = replace(s.TURK, last_class_is_reference=False)
    return compare_turk(methods, {"mine": data}, settings=free, n_jobs=1)


def test_the_readers_own_crowd(crowd):
    table = turk(crowd)
    assert set(table) > set(results.load("table3"))
    assert table["method"].tolist() == ["pool", "MVsoft"] and table["paper_test_acc"].isna().all()
    assert table["test_acc"].nunique() == 1 and table["test_acc"].min() > 70
    assert table["consensus_acc"].isna().tolist() == [True, False]
    assert [line.get_ydata()[0] for line in table3_figure(table).axes[0].lines][-2] == "pool"


def test_test_columns_in_another_order_are_refused(crowd):
    train, test = (X.set_axis(list("abcd"), axis=1) for X in (crowd.train, crowd.test))
    with pytest.raises(ValueError, match="same order"):
        turk(replace(crowd, train=train, test=test[list("dcba")]))


def test_sparse_features_gold_in_a_column_and_numbers_for_names():
    features, Y = sparse.csr_array(X), np.c_[y, y]
    data = TurkData(features, features, y[:, None], pd.DataFrame(y), Y)
    table = compare_turk({1: "MVsoft"}, {2: data}, settings=replace(s.TURK, standardise=True))
    assert table["train_acc"].item() == table["test_acc"].item() > 90
    assert table3_figure(table).axes[0].get_title() == "2"


def test_gold_is_joined_by_name_and_may_be_missing(crowd):
    expected = turk(crowd)
    pd.testing.assert_frame_equal(turk(replace(crowd, test_gold=crowd.test_gold[::-1])), expected)
    no_gold = turk(replace(crowd, train_gold=None))
    assert no_gold["train_acc"].isna().all() and no_gold["test_acc"].equals(expected["test_acc"])
    only_a = replace(crowd, test_gold=crowd.test_gold[:25])
    assert turk(only_a, {"a": Says()})["test_acc"].tolist() == [100]
    with pytest.raises(ValueError, match="No annotator gave"):
        turk(replace(crowd, test_gold=crowd.test_gold.str.upper()))


@pytest.mark.parametrize(("consensus", "expected"), [([0] * 75, 100 / 3), ([0.5] * 75, np.nan)])
def test_a_consensus_counts_only_if_it_holds_classes(crowd, consensus, expected):
    method = Says()
    method.consensus_ = consensus
    np.testing.assert_allclose(compare_turk({"m": method}, crowd)["consensus_acc"], expected)


def test_a_crowd_of_plain_arrays(crowd):
    Y = crowd.answers.to_frame().pivot(index="item", columns="annotator", values="label")
    parts = crowd.train, crowd.test, crowd.train_gold, crowd.test_gold, Y.reindex(crowd.train.index)
    pd.testing.assert_frame_equal(turk(TurkData(*map(np.asarray, parts))), turk(crowd))


@pytest.mark.needs("music")
def test_music_gives_the_stored_row_by_name_and_as_an_object():
    model = s.make_model("MVsoft", s.CLASS_ORDER["music"], s.TURK)
    stored = results.load("table3").query("features == 'marsyas' and method == 'MVsoft'")
    for method in "MVsoft", model:
        fresh = compare_turk({"MVsoft": method}, "music").round(4)
        pd.testing.assert_frame_equal(fresh[stored.columns], stored.reset_index(drop=True))


@pytest.mark.needs("music")
def test_the_manuals_example_draws_a_class_with_no_module_in_parallel(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/experiments.md").read_text(encoding="utf-8")
    example, names = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[0], {}
    monkeypatch.chdir(tmp_path)
    exec(example, names)
    assert len(example.splitlines()) < 25 and len(list(tmp_path.glob("*.png"))) == 3
    assert names["table"]["test_acc"].min() > 30  # chance is 10


@pytest.mark.needs("music")
def test_only_the_papers_own_methods_get_its_values():
    table = compare_turk({"MA-LR": Says(), "Raykar": "MVsoft"}, {"renamed": "music"}, n_jobs=1)
    stored = results.load("table3").query("features == 'marsyas' and method == 'MVsoft'").iloc[0]
    np.testing.assert_array_equal(table["paper_test_acc"], [np.nan, stored["paper_test_acc"]])
    assert table["test_acc"][1] == pytest.approx(stored["test_acc"], abs=1e-3)
    assert compare_turk(["MVsoft"], "music", estimator=GaussianNB())["paper_test_acc"].isna().all()


@pytest.mark.parametrize("names", [["a", "b"], ["neg", "pos"]])  # the paper's order is pos, neg
def test_scorers_on_a_real_crowd_are_scikit_learns(names):
    features, gold = X[50:], np.array(names)[y[50:] - 1]
    data = TurkData(features[::2], features[1::3], gold[::2], gold[1::3], gold[::2])
    methods = {"named": "MVsoft", "object": MajorityVoteLR(estimator=GaussianNB())}
    scoring = ["f1", "roc_auc", "neg_log_loss"]
    table = compare_turk(methods, data, estimator=GaussianNB(), scoring=scoring, n_jobs=1)
    peer = GaussianNB().fit(features[::2], y[50::2] - 1)
    for name in scoring:
        expected = get_scorer(name)(peer, features[1::3], y[51::3] - 1)
        np.testing.assert_allclose(table[f"test_{name}"], expected)


def test_gold_in_a_doubtful_order_or_spelling_is_refused(crowd):
    with pytest.raises(ValueError, match="No annotator gave"):
        turk(replace(crowd, test_gold=crowd.test_gold.replace("a", "A ")))
    with pytest.raises(ValueError, match="item 0"):
        turk(replace(crowd, test_gold=crowd.test_gold.rename({"item 1": "item 0"})))
    with pytest.raises(ValueError, match="no index"):
        turk(replace(crowd, test=crowd.test.to_numpy(), test_gold=crowd.test_gold[::-1]))


def test_a_mistyped_turk_name_lists_the_choices():
    with pytest.raises(ValueError, match="'sentiment', 'music'"):
        compare_turk(["MVsoft"], "Music")


def test_the_import_needs_neither_the_other_package_nor_matplotlib():
    code = "from malr_utils.experiments import compare_simulated, compare_turk; import sys"
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; print(*sys.modules)"])
    assert not {b"malr_crowd", b"matplotlib"} & set(loaded.split())
