"""`CrowdClassifier` with features, over ten seeds of its folds."""

import pandas as pd

from malr_crowd.studies.consensus import with_features


def run() -> pd.DataFrame:
    scores = pd.concat(with_features(seed) for seed in range(10)).groupby("dataset")
    columns = ["consensus_acc", "mean_confidence", "log_loss", "test_acc"]
    return scores[columns].agg(["mean", "min", "max"]).T
