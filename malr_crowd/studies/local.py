"""`LocalMALR` against `MALR` on the same answers, with the paper's settings for both."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from malr_utils import Answers, LocalMALR, simulate
from malr_utils.experiments import settings as s
from malr_utils.experiments.methods import Split, fit_and_score
from malr_utils.experiments.paired import mean_interval
from malr_utils.experiments.parallel import run_tasks
from malr_utils.experiments.real import as_split
from malr_utils.experiments.simulation import generator, load_numbers
from malr_utils.experiments.table3 import load_paper_features
from malr_utils.solver import SoftmaxSolver

SPECIALISTS, TURK = "specialists", "Turk workers"
DATASETS = [name for name, simulator in s.PANELS if simulator == s.NOISE]  # Figure 4's
READINGS = {"paper": s.PRINTED, "em": s.EXACT_EM}
REPEATS, P_LABEL, TEST_SHARE = 20, 0.5, 0.3
AT_HOME, AWAY = 0.95, 0.05  # a specialist's π
KEYS = ["crowd", "dataset", "pi_update", "metric"]


def specialists(
    X: np.ndarray, truth: np.ndarray, directions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Items × annotators. Annotator r knows the items with `x @ directions[r] > 0`, or guesses."""
    pi = np.where(X @ directions.T > 0, AT_HOME, AWAY)
    guesses = rng.integers(truth.max() + 1, size=pi.shape)
    return np.where(rng.random(pi.shape) < pi, truth[:, None], guesses)


def right_answers(split: Split, settings: s.Settings, where: str) -> pd.DataFrame:
    """100 where a model is right on an item, and 0 where wrong."""
    tables = {}
    for update, method in READINGS.items():
        parameters = s.make_model(method, split.answers.classes.tolist(), settings).get_params()
        methods: dict = {"malr": method, "local": LocalMALR(**parameters)}
        outcomes = fit_and_score(methods, split, settings, {}, where)
        for part in "consensus", "test":
            right = pd.DataFrame(
                {name: 100.0 * each.right[part] for name, each in outcomes.items()}
            )
            tables[update, f"{part}_acc"] = right.assign(slope_sd=outcomes["local"].model.slope_sd_)
    return pd.concat(tables, names=["pi_update", "metric"]).reset_index(["pi_update", "metric"])


def one_repeat(crowd: str, dataset: str, X: np.ndarray, y: np.ndarray, repeat: int) -> pd.DataFrame:
    """Both models' accuracies on a fresh split and a fresh crowd of five."""
    rng, K = generator("local", crowd, dataset, repeat), y.max() + 1
    train, test, y_train, y_test = train_test_split(
        X, y, test_size=TEST_SHARE, stratify=y, random_state=rng.integers(2**32)
    )
    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    if crowd == SPECIALISTS:
        labels = specialists(train, y_train, rng.normal(size=(len(s.NOISE_SD), X.shape[1])), rng)
    else:
        weights = SoftmaxSolver(train, K, s.NOISE_MODEL_PRIOR_SD).fit(np.eye(K)[y_train]).weights
        labels = simulate.model_noise(train, weights, s.NOISE_SD, rng)
    answers = Answers.from_matrix(simulate.hide(labels, P_LABEL, rng)).with_classes(range(K))
    right = right_answers(Split(train, test, y_train, y_test, answers), s.SIMULATION, dataset)
    return right.assign(crowd=crowd, dataset=dataset).groupby(KEYS, as_index=False).mean()


def on_simulated_crowds(
    datasets: Iterable[str] = DATASETS,
    crowds: Iterable[str] = (SPECIALISTS, s.NOISE),
    n_jobs: int = -1,
) -> pd.DataFrame:
    """Paired by repeat."""
    data = {name: load_numbers(name) for name in datasets}
    grid = product(crowds, data, range(REPEATS))
    tasks = [(crowd, name, *data[name], repeat) for crowd, name, repeat in grid]
    return paired(pd.concat(run_tasks(one_repeat, tasks, "Reliability by item", n_jobs=n_jobs)))


def on_turk(dataset: str) -> pd.DataFrame:
    """Paired by item."""
    right = right_answers(as_split(load_paper_features(dataset)), s.TURK, dataset)
    return paired(right.assign(crowd=TURK, dataset=dataset))


def paired(pairs: pd.DataFrame) -> pd.DataFrame:
    """The means, and LocalMALR's gain in points with its 95% paired t interval."""
    groups = pairs.assign(gain=pairs["local"] - pairs["malr"]).groupby(KEYS, sort=False)
    table = groups.mean().assign(n_pairs=groups.size())
    table = table.join(mean_interval(groups["gain"])[["low", "high"]])
    return table.round({"slope_sd": 2}).reset_index()
