"""Public crowds with gold labels and no features."""

import pandas as pd

from malr_utils.answers import Answers
from malr_utils.data.registry import fetch
from malr_utils.data.turk import load_music, load_sentiment

# Crowds that labelled the same items, or the same kind of item, are one family.
FAMILIES = {
    "bluebird": "bluebird",
    "rte": "rte",
    "dog": "dog",
    "trec": "trec",
    "music": "music",
    "sentiment": "sentiment",
    "sentiment_amt": "sentiment",
    "weather": "weather",
    "weather_amt": "weather",
    "zencrowd_all": "zencrowd",
    "zencrowd_in": "zencrowd",
    "zencrowd_us": "zencrowd",
}
# Accuracy in percent, as published by Li, Rubinstein and Cohn (2019) with their code.
PUBLISHED = pd.DataFrame(
    {
        "published_bwa": [75.9, 92.8, 83.1, 60.4, 78.6, 91.7, 94.6, 89.3, 86.0, 83.5, 76.4, 91.1],
        "published_ebcc": [86.1, 93.1, 84.0, 70.4, 78.7, 91.5, 94.4, 88.3, 85.7, 86.2, 78.1, 91.2],
    },
    index=list(FAMILIES),
)


def load_crowd(name: str) -> tuple[Answers, pd.Series]:
    """The answers of a crowd in `FAMILIES`, and each item's gold label, or NaN if it has none.

    Of a worker's repeated answers to an item, the first counts.
    """
    if name not in FAMILIES:
        raise ValueError(f"There is no crowd {name!r}; there are {', '.join(FAMILIES)}.")
    if name in ("music", "sentiment"):
        data = load_music() if name == "music" else load_sentiment()
        return data.answers, data.train_gold
    given = pd.read_csv(fetch(f"crowd/{name}/label.csv")).drop_duplicates(["item", "worker"])
    gold = pd.read_csv(fetch(f"crowd/{name}/truth.csv"), index_col="item")["truth"]
    answers = Answers.from_columns(given["item"], given["worker"], given["label"])
    return answers, gold.reindex(answers.items)
