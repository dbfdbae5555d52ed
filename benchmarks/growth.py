"""Time and memory from 100,000 to 1,000,000 simulated answers, and with very wide features."""

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.measure import Job, measure
from malr_crowd import CrowdClassifier
from malr_crowd.studies.crowds import mixed_crowd
from malr_utils import MALR, Raykar

K, PER_ITEM = 10, 5
MODELS = {model.__name__: model for model in (MALR, Raykar, CrowdClassifier)}


def prepare(name: str, n_items: int, wide: bool) -> Job:
    rng = np.random.default_rng(0)
    answers, truth, _ = mixed_crowd(n_items, n_items // 40, K, PER_ITEM, rng)
    if wide:  # 30 words an item, from a vocabulary of 100,000; five of them hint at its class
        words = rng.integers(100_000, size=(n_items, 30))
        words[:, :5] = truth[:, None] * 100 + words[:, :5] % 100
        rows = np.arange(n_items).repeat(30)
        X = sparse.csr_array((np.full(words.size, 0.2), (rows, words.ravel())), (n_items, 100_000))
    else:
        X = rng.normal(rng.normal(0, 0.25, (K, 100))[truth])
    model = MODELS[name]()

    def job() -> dict[str, float]:
        right = model.fit(X, answers).consensus_ == truth
        return {
            "answers": answers.n_answers,
            "rounds": model.n_iter_,
            "accuracy": 100 * right.mean(),
        }

    return job


def run() -> pd.DataFrame:
    rows = {}
    for name in MODELS:
        small = rows[name, "100 dense"] = measure(prepare, name, 20_060, False)
        large = rows[name, "100 dense, ×10"] = measure(prepare, name, 200_600, False)
        large["time_growth"] = large["seconds"] / small["seconds"]
        large["memory_growth"] = large["peak_mb"] / small["peak_mb"]
    rows["MALR", "100,000 sparse"] = measure(prepare, "MALR", 20_060, True)
    return pd.DataFrame.from_dict(rows, orient="index")
