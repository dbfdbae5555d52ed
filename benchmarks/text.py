"""`malr fit --text` against scikit-learn's five-fold LogisticRegressionCV on the same features."""

import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegressionCV
from threadpoolctl import threadpool_limits

import malr_crowd.commands.fit  # noqa: F401 (off the clock, like scikit-learn's imports)
from benchmarks.measure import Job, measure
from malr_crowd.commands.main import main
from malr_crowd.labelling.text import tfidf
from malr_crowd.studies.crowds import mixed_crowd
from malr_utils import Answers
from malr_utils.data.turk import load_sentiment

N_ITEMS, N_CLASSES, N_WORDS, WORDS_PER_TEXT = 20_000, 3, 20_000, 12
MANY_TEXTS = 100_000


def sentiment(shuffled: bool) -> tuple[list[str], Answers]:
    """Shuffled, the sentences say nothing of their labels."""
    data = load_sentiment()
    texts = data.train["text"].sample(frac=1, random_state=0) if shuffled else data.train["text"]
    return texts.tolist(), data.answers.align(data.train.index)


def simulated(telling: float) -> tuple[list[str], Answers]:
    """Made-up words at Zipf's frequencies. The share `telling` of them depend on the class."""
    rng = np.random.default_rng(0)
    answers, truth, _ = mixed_crowd(N_ITEMS, N_ITEMS // 100, N_CLASSES, 3, rng)
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (N_WORDS, 8))
    words = np.array(["".join(row[: rng.integers(2, 9)]) for row in letters])
    frequency = 1 / np.arange(1, N_WORDS + 1)
    drawn = rng.choice(N_WORDS, (N_ITEMS, WORDS_PER_TEXT), p=frequency / frequency.sum())
    drawn += (rng.random(drawn.shape) < telling) * 1_000 * (truth[:, None] + 1)
    return [" ".join(row) for row in words[drawn % N_WORDS]], answers


def spliced(n_texts: int) -> tuple[list[str], Answers]:
    """Real words at any size: each text is the halves of two sentences of one class."""
    rng, data = np.random.default_rng(0), load_sentiment()
    answers, truth, _ = mixed_crowd(n_texts, n_texts // 100, 2, 3, rng)
    pools = [texts.str.split().tolist() for _, texts in data.train["text"].groupby(data.train_gold)]
    pairs = ([pools[k][n] for n in rng.integers(len(pools[k]), size=2)] for k in truth)
    return [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in pairs], answers


CASES = {
    "sentiment": partial(sentiment, shuffled=False),
    "sentiment, shuffled": partial(sentiment, shuffled=True),
    "simulated": partial(simulated, telling=0.3),
    "simulated, saying nothing": partial(simulated, telling=0),
}


def cpu_seconds(job: Callable[..., object], *args: object) -> float:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        job(*args)
        return time.process_time() - start


def compare(texts: list[str], answers: Answers) -> dict[str, float]:
    """Our time is the whole command, from file to report. Theirs starts from features and vote."""
    with TemporaryDirectory() as folder:
        save(texts, answers, folder)
        ours = cpu_seconds(fit_command, folder)
    features, vote = tfidf().fit_transform(texts), answers.votes().argmax(axis=1)
    theirs = cpu_seconds(LogisticRegressionCV(cv=5).fit, features, vote)
    return {"texts": len(texts), "malr fit": ours, "scikit-learn": theirs, "ratio": ours / theirs}


def at_scale() -> dict[str, float]:
    """In a process of its own, for its peak memory."""
    with TemporaryDirectory() as folder:
        save(*spliced(MANY_TEXTS), folder)
        result = measure(timed_fit, folder)
    return {"texts": MANY_TEXTS, "malr fit": result["cpu"], "peak_mb": result["peak_mb"]}


def timed_fit(folder: str) -> Job:
    return lambda: {"cpu": cpu_seconds(fit_command, folder)}


def save(texts: list[str], answers: Answers, folder: str) -> None:
    table = answers.to_frame().assign(text=np.array(texts, object)[answers.item])
    table.to_csv(f"{folder}/answers.csv", index=False)


def fit_command(folder: str) -> None:
    with redirect_stdout(StringIO()):
        if main(["fit", f"{folder}/answers.csv", "--text", "text", "--out", folder]) != 0:
            raise RuntimeError("malr fit failed.")


def run() -> pd.DataFrame:
    rows = {name: compare(*load()) for name, load in CASES.items()}
    return pd.DataFrame.from_dict(rows | {"spliced": at_scale()}, orient="index")
