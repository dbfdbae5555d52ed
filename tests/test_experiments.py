from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from malr_utils import cache, results, simulate
from malr_utils.data.registry import fetch
from malr_utils.data.turk import load_sentences, load_sentiment
from malr_utils.experiments import claims, describe, simulation, verdicts
from malr_utils.experiments import settings as s
from malr_utils.experiments.parallel import run_tasks
from malr_utils.features.text import lsa_features, stem_counter, stems

IRIS = ("Iris", s.NOISE)
SMALL = {"panels": [IRIS], "repeats": 2, "p_labels": [0.3], "methods": ["MVsoft", "MA-LR"]}


def test_label_flips_have_the_right_rate_and_spread():
    labels = simulate.label_flips(np.full(20_000, 2), 4, [0.1, 0.6], np.random.default_rng(0))
    shares = [np.bincount(column) / len(column) for column in labels.T]
    np.testing.assert_allclose(
        shares, [[1 / 30, 1 / 30, 0.9, 1 / 30], [0.2, 0.2, 0.4, 0.2]], atol=0.01
    )


def test_model_noise_is_standardise_perturb_unstandardise():
    X, w = (
        np.random.default_rng(0).normal(size=(200, 3)),
        np.random.default_rng(1).normal(3, 2, (4, 4)),
    )
    noise = np.random.default_rng(2).normal(0, 0.5, w.shape)
    noisy = ((w - w.mean()) / w.std() + noise) * w.std() + w.mean()
    labels = simulate.model_noise(X, w, [0.5], np.random.default_rng(2))
    np.testing.assert_array_equal(labels[:, 0], (np.c_[X, np.ones(200)] @ noisy.T).argmax(axis=1))


def test_dropping_redundant_directions_moves_no_prediction():
    rng = np.random.default_rng(0)
    train, test = rng.normal(size=(80, 3)) @ rng.normal(size=(3, 6)), rng.normal(size=(20, 6))
    Y = simulate.label_flips(1 * (train[:, 0] > 0), 2, s.P_FLIP, rng)
    small_train, small_test = simulation._without_redundancy(train, test)
    model = s.make_model(s.AUTHORS, [0, 1], s.SIMULATION)
    assert small_train.shape == (80, 3)
    expected = model.fit(train, Y).predict_proba(test)
    np.testing.assert_allclose(
        model.fit(small_train, Y).predict_proba(small_test), expected, atol=1e-4
    )


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_results_do_not_depend_on_the_workers(backend):
    with parallel_config(backend):
        parallel = simulation.run_grid(**SMALL, n_jobs=2)
    pd.testing.assert_frame_equal(parallel, simulation.run_grid(**SMALL, n_jobs=1))


def test_an_interrupted_run_resumes(tmp_path):
    calls = []

    def square(x):
        calls.append(x)
        if calls == [1, 2, 3]:
            raise KeyboardInterrupt
        return x * x

    with pytest.raises(KeyboardInterrupt):
        run_tasks(square, [(1,), (2,), (3,)], "", tmp_path, n_jobs=1)
    assert run_tasks(square, [(1,), (2,), (3,)], "", tmp_path, n_jobs=1) == [1, 4, 9]
    assert calls == [1, 2, 3, 3]


def test_checkpoints_are_not_reused_after_any_change(tmp_path, monkeypatch):
    def count_after(**changes):
        simulation.run_grid(**SMALL | {"repeats": 1} | changes, checkpoints=tmp_path, n_jobs=1)
        return len(list(tmp_path.iterdir()))

    assert count_after() == count_after() == 1
    assert count_after(settings=replace(s.SIMULATION, rounds=2)) == 2
    X, y = simulation.load_numbers("Iris")
    monkeypatch.setattr(simulation, "load_numbers", lambda _: (X + 1, y))
    assert count_after() == 3
    monkeypatch.setattr(cache, "code_version", lambda: "edited")
    assert count_after() == 4


def test_the_code_version_follows_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    versions = set()
    for source in "a = 1", "a = 2":
        (tmp_path / "module.py").write_text(source)
        versions.add(cache.code_version.__wrapped__())
    assert len(versions) == 2


def test_a_damaged_cache_entry_is_recomputed(tmp_path):
    path = cache.entry(tmp_path, "key")
    cache.store(path, [1, 2, 3])
    path.write_bytes(path.read_bytes()[:-2])
    assert cache.cached(path, lambda: "fresh") == "fresh"


def test_lsa_matches_a_dense_svd_of_the_training_sentences_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("MALR_DATA", str(tmp_path))
    rng, words = np.random.default_rng(0), [a + b + "x" for a in "bcdfgh" for b in "aeiou"]
    train, test = ([" ".join(rng.choice(words, 8)) for _ in range(n)] for n in (40, 9))
    counter = stem_counter().fit(train)
    directions = np.linalg.svd(counter.transform(train).toarray())[2][:5].T
    for ours, sentences in zip(lsa_features(train, test, 5), (train, test), strict=True):
        np.testing.assert_allclose(
            abs(ours), abs(counter.transform(sentences) @ directions), atol=1e-9
        )


def test_stems():
    assert stems("The ponies were running, a lot!") == ["poni", "run", "lot"]


@pytest.mark.needs("sentiment")
def test_sentence_ids_agree_with_the_gold_labels_in_the_answers_file():
    given = pd.read_csv(fetch("sentiment/SP.csv"), header=None)
    assert ((load_sentences().loc[given[1], "gold"] == "pos").to_numpy() == given[3]).all()
    data = load_sentiment()
    assert (len(data.train), len(data.test)) == (4999, 5428)


@pytest.mark.needs("sentiment", "music")
def test_table2_matches_the_paper_to_the_digit():
    table = describe.table2(describe.workers()).set_index("statistic")
    for dataset in "sentiment", "music":
        difference = table[dataset].round(2) - table[f"paper_{dataset}"]
        assert difference.pop("answers") == -1
        assert abs(difference.pop("min worker accuracy")) < 0.05  # the paper prints one decimal
        assert (difference.abs() < 1e-9).all()


def test_stored_table3_is_near_the_papers():
    table = results.load("table3").query("features in ['lsa', 'marsyas'] and method != 'Raykar'")
    assert len(table) == 10
    for metric in "train_acc", "test_acc":
        assert (table[metric] - table[f"paper_{metric}"]).abs().max() < 2.5


@pytest.mark.parametrize("name", ["simulation", "supplement"])
def test_stored_simulations_are_complete_and_current(name):
    repeats, summary = results.load(f"{name}_repeats"), results.load(name)
    assert len(summary) == 6 * 6 * 5 * 3 and set(summary["n_runs"]) == {300}
    pd.testing.assert_frame_equal(simulation.summarise(repeats), summary, atol=1e-4)
    panel = "Wine", s.NOISE if name == "simulation" else s.FLIPS
    fresh = simulation.run_repeat(*simulation.load_numbers("Wine"), panel, 17, [0.2])
    stored = repeats.query("dataset == 'Wine' and repeat == 17 and p_label == 0.2")
    pd.testing.assert_frame_equal(fresh, stored.reset_index(drop=True), atol=1e-4)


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
