import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from malr_utils import results, simulate
from malr_utils.experiments import folds, simulation
from malr_utils.experiments import settings as s
from malr_utils.experiments.parallel import run_tasks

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
    small_train, small_test = folds._without_redundancy(train, test)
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


@pytest.mark.needs("uci")
@pytest.mark.parametrize("panel", [p for p in s.PANELS if p[0] not in ("Iris", "Wine")], ids=str)
def test_the_downloaded_panels_are_current(panel):
    fresh = simulation.run_grid([panel], repeats=1, p_labels=[0.2])
    stored = fresh[[*simulation.POINT, "repeat"]].merge(results.load("simulation_repeats"))
    pd.testing.assert_frame_equal(fresh, stored, rtol=0, atol=1e-3)


@pytest.mark.parametrize("name", ["simulation", "supplement"])
def test_stored_simulations_are_complete_and_current(name):
    repeats, summary = results.load(f"{name}_repeats"), results.load(name)
    assert len(summary) == 6 * 6 * 5 * 3 and set(summary["n_runs"]) == {300}
    pd.testing.assert_frame_equal(simulation.summarise(repeats), summary, atol=1e-4)
    panel = "Wine", s.NOISE if name == "simulation" else s.FLIPS
    fresh = simulation.run_grid([panel], repeats=3, p_labels=[0.2])
    stored = repeats.query("dataset == 'Wine' and repeat < 3 and p_label == 0.2")
    pd.testing.assert_frame_equal(fresh, stored.reset_index(drop=True), atol=1e-4)
