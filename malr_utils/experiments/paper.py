"""The numbers printed in the paper, and our Tables 1 and 2 beside them.

The paper's numbers are only shown beside ours, and never computed with.
"""

from collections.abc import Iterable

import pandas as pd

from malr_utils.data.turk import TurkData, load_music, load_sentiment
from malr_utils.data.uci import UCI_NAMES, load_uci

N_STEMS = 8919

TABLE_1 = pd.DataFrame(
    [
        ("Annealing", 798, 38, 6),
        ("Segmentation", 2310, 19, 7),
        ("Ionosphere", 351, 34, 2),
        ("Iris", 150, 4, 3),
        ("Parkinsons", 197, 23, 2),
        ("Wine", 178, 13, 3),
    ],
    columns=["dataset", "paper_instances", "paper_features", "paper_classes"],
)

TABLE_2 = pd.DataFrame(
    [
        ("answers", 27747, 2946),
        ("workers", 203, 44),
        ("mean answers per worker", 136.68, 66.93),
        ("std of answers per worker", 345.37, 104.41),
        ("min answers per worker", 5, 2),
        ("max answers per worker", 3993, 368),
        ("mean worker accuracy", 77.12, 73.28),
        ("std of worker accuracy", 17.10, 24.16),
        ("min worker accuracy", 20, 6.8),
        ("max worker accuracy", 100, 100),
    ],
    columns=["statistic", "paper_sentiment", "paper_music"],
)

# The paper has one MA-LR row. It stands beside both of our readings of that model.
TABLE_3 = pd.DataFrame(
    [
        ("sentiment", "MVsoft", 80.70, 71.65),
        ("sentiment", "MVhard", 79.68, 70.27),
        ("sentiment", "Raykar", 49.91, 48.67),
        ("sentiment", "Raykar (w/prior)", 84.92, 70.78),
        ("sentiment", "MA-LR", 85.40, 72.40),
        ("sentiment", "MA-LR (authors' code)", 85.40, 72.40),
        ("music", "MVsoft", 67.43, 60.33),
        ("music", "MVhard", 67.71, 59.00),
        ("music", "Raykar", 9.14, 12.00),
        ("music", "Raykar (w/prior)", 71.86, 63.00),
        ("music", "MA-LR", 72.00, 64.00),
        ("music", "MA-LR (authors' code)", 72.00, 64.00),
    ],
    columns=["dataset", "method", "paper_train_acc", "paper_test_acc"],
)


def table1(datasets: Iterable[str] = UCI_NAMES) -> pd.DataFrame:
    rows = []
    for name in datasets:
        features, classes = load_uci(name)
        rows.append((name, *features.shape, classes.nunique()))
    table = pd.DataFrame(rows, columns=["dataset", "instances", "features", "classes"])
    return table.merge(TABLE_1)


def worker_table(data: TurkData) -> pd.DataFrame:
    """Each worker's number of answers, and the percentage of them that match the gold label."""
    answers = data.answers
    right = answers.classes[answers.label] == data.train_gold.to_numpy()[answers.item]
    columns = {
        "worker": answers.annotators,
        "n_answers": answers.per_annotator,
        "accuracy": 100 * answers.mean_by_annotator(right),
    }
    return pd.DataFrame(columns)


def workers() -> pd.DataFrame:
    """Both crowds' workers: the input of Table 2 and Figure 5."""
    crowds = {"sentiment": worker_table(load_sentiment()), "music": worker_table(load_music())}
    return pd.concat(crowds, names=["dataset"]).reset_index("dataset").reset_index(drop=True)


def table2(workers: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for dataset, crowd in workers.groupby("dataset", sort=False):
        values = [crowd["n_answers"].sum(), len(crowd)]
        for column in crowd["n_answers"], crowd["accuracy"]:
            values += [column.mean(), column.std(ddof=0), column.min(), column.max()]
        columns[dataset] = values
    return pd.DataFrame({"statistic": TABLE_2["statistic"], **columns}).merge(TABLE_2)
