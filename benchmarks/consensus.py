"""`CrowdClassifier` against crowd-kit and cleanlab: the accuracy of the consensus."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from benchmarks.activeml import as_matrix
from benchmarks.measure import Job, measure
from malr_crowd import CrowdClassifier
from malr_crowd.labelling.text import tfidf
from malr_crowd.studies.crowds import load_crowd, mixed_crowd
from malr_utils import Answers
from malr_utils.data.turk import load_music, load_sentiment
from malr_utils.softmax import Matrix

WITHOUT_FEATURES = ("ours", "crowd-kit DawidSkene", "crowd-kit MACE")
WITH_FEATURES = ("ours with features", "cleanlab CROWDLAB")


def load(dataset: str, with_features: bool) -> tuple[Matrix | None, Answers, np.ndarray]:
    X = None
    if dataset == "simulated":
        answers, gold, _ = mixed_crowd(200_600, 5_000, 10, 5, np.random.default_rng(0))
    elif dataset in ("bluebird", "rte"):
        answers, gold = load_crowd(dataset)
    else:
        data = load_music() if dataset == "music" else load_sentiment()
        answers, gold = data.answers, data.train_gold
        if with_features:
            X = (
                scale(data.train)
                if dataset == "music"
                else tfidf().fit_transform(data.train["text"])
            )
    return X, answers, np.asarray(gold)


def aggregator(method: str, X: Matrix | None, answers: Answers) -> Callable[[], np.ndarray]:
    if method.startswith("ours"):
        return lambda: CrowdClassifier().fit(X, answers).consensus_
    if method.startswith("crowd-kit"):
        from crowdkit import aggregation

        frame = pd.DataFrame(
            {"task": answers.item, "worker": answers.annotator, "label": answers.label}
        )
        model = getattr(aggregation, method.split()[1])
        return lambda: answers.classes[model().fit_predict(frame).sort_index().to_numpy(int)]
    from cleanlab.multiannotator import get_label_quality_multiannotator, get_majority_vote_label

    def crowdlab() -> np.ndarray:
        np.random.seed(0)  # cleanlab breaks ties at random
        matrix = as_matrix(answers)
        model = LogisticRegressionCV(
            Cs=np.logspace(-2, 1, 4), cv=3, scoring="neg_log_loss", max_iter=1000
        )
        proba = cross_val_predict(model, X, get_majority_vote_label(matrix), method="predict_proba")
        quality = get_label_quality_multiannotator(matrix, proba, verbose=False)["label_quality"]
        return answers.classes[quality["consensus_label"].to_numpy(int)]

    return crowdlab


def prepare(dataset: str, method: str) -> Job:
    X, answers, gold = load(dataset, method in WITH_FEATURES)
    aggregate = aggregator(method, X, answers)
    return lambda: {"answers": answers.n_answers, "accuracy": 100 * np.mean(aggregate() == gold)}


def run() -> pd.DataFrame:
    plan = dict.fromkeys(["music", "sentiment"], WITHOUT_FEATURES + WITH_FEATURES)
    plan |= dict.fromkeys(["bluebird", "rte"], WITHOUT_FEATURES) | {
        "simulated": WITHOUT_FEATURES[:2]
    }
    rows = {(name, m): measure(prepare, name, m) for name, methods in plan.items() for m in methods}
    return pd.DataFrame.from_dict(rows, orient="index")
