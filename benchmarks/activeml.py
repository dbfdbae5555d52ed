"""Our Raykar against scikit-activeml's, with the same priors, on the two Turk data sets."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import Job, measure
from malr_utils import Answers, Raykar
from malr_utils.experiments.table3 import load_paper_features


def as_matrix(answers: Answers) -> np.ndarray:
    matrix = np.full((len(answers.items), len(answers.annotators)), np.nan)
    matrix[answers.item, answers.annotator] = answers.label
    return matrix


def prepare(dataset: str, library: str) -> Job:
    data = load_paper_features(dataset)
    train, test = data.train.to_numpy(), data.test.to_numpy()
    if dataset == "music":  # unscaled features would hold back the peer's optimiser
        train, test = map(StandardScaler().fit(train).transform, (train, test))
    Y, classes = as_matrix(data.answers), data.answers.classes
    model = Raykar(prior_sd=1, smoothing=1, rows="item")
    if library == "scikit-activeml":
        from skactiveml.classifier.multiannotator import AnnotatorLogisticRegression

        model = AnnotatorLogisticRegression(weights_prior=1, annot_prior_full=2, random_state=0)

    def job() -> dict[str, Any]:
        predicted = classes[model.fit(train, Y).predict(test).astype(int)]
        return {"test_acc": 100 * np.mean(predicted == data.test_gold)}

    return job


def run() -> pd.DataFrame:
    rows = {}
    for dataset in "music", "sentiment":
        load_paper_features(dataset)  # fill the cache here, or its peak memory would be counted
        for library in "ours", "scikit-activeml":
            row = rows[dataset, library] = measure(prepare, dataset, library)
            row["times_ours"] = row["seconds"] / rows[dataset, "ours"]["seconds"]
    return pd.DataFrame.from_dict(rows, orient="index")
