"""The paper's two Mechanical Turk experiments."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from malr_utils.answers import Answers
from malr_utils.data.registry import fetch

# Unanswered sentences that a third party's copy of the paper's 5,428-sentence test set lacks.
NOT_IN_TEST_SET = [3203, 5608, 7509, 9104, 9508, 9801]


@dataclass(frozen=True)
class TurkData:
    """Inputs and gold labels by item. `answers` follows the rows of `train`.

    With None for `test` and `test_gold`, `compare_turk` cross-validates.
    """

    train: pd.DataFrame
    test: pd.DataFrame
    train_gold: pd.Series
    test_gold: pd.Series
    answers: Answers
    paper: str = ""  # "sentiment" or "music" on the paper's own crowds, which keep its settings


def load_sentences() -> pd.DataFrame:
    """The Rotten Tomatoes sentences (text, gold), under the ids that the answers use."""
    rows = [
        (line.decode().strip(), label)
        for label in ("pos", "neg")
        # Bytes, because text mode would take the byte 0x85 for a line end.
        for line in fetch(f"sentiment/rt-polarity.{label}").read_bytes().split(b"\n")
        if line and line.isascii()
    ]
    ids = pd.RangeIndex(1, len(rows) + 1, name="item")
    return pd.DataFrame(rows, columns=["text", "gold"], index=ids)


def load_sentiment() -> TurkData:
    """Sentiment polarity; the inputs are one column of text."""
    sentences = load_sentences()
    given = pd.read_csv(fetch("sentiment/SP.csv"), names=["worker", "item", "answer", "gold"])
    labels = given["answer"].map({1: "pos", 0: "neg"})
    answers = Answers.from_columns(given["item"], pseudonyms(given["worker"]), labels)
    train = sentences.loc[answers.items]
    test = sentences.drop(index=[*train.index, *NOT_IN_TEST_SET])
    return _split("sentiment", train, test, "gold", answers)


def load_music() -> TurkData:
    """Music genre; the inputs are the authors' 124 Marsyas features, by clip ("blues.00000")."""
    train, test = (
        pd.read_csv(fetch(f"music/music_genre_{part}.csv"), index_col="id")
        .rename(index=lambda name: name.removesuffix(".mp3"))
        .rename_axis("item")
        for part in ("gold", "test")
    )
    given = pd.read_csv(fetch("music/mturk_answers.csv"))
    clips = given["Input.song"].str.removesuffix(".mp3")
    workers = pseudonyms(given["WorkerID"])
    answers = Answers.from_columns(clips, workers, given["Answer.pred_label"])
    return _split("music", train, test, "class", answers)


def _split(
    name: str, train: pd.DataFrame, test: pd.DataFrame, gold: str, answers: Answers
) -> TurkData:
    inputs = train.drop(columns=gold), test.drop(columns=gold)
    return TurkData(*inputs, train[gold], test[gold], answers.align(train.index), name)


def pseudonyms(workers: pd.Series) -> list[str]:
    """w001, w002, … in the order of the ids: the files hold real Mechanical Turk ids."""
    return [f"w{code + 1:03d}" for code in pd.factorize(workers, sort=True)[0]]


def find_authors_files(folder: Path | str) -> dict[str, Path]:
    """The three files of their sentiment data, at any depth in `folder`."""
    paths = {}
    for part in "gold", "test", "mturk":
        name = f"polarity_{part}_lsa_topics.csv"
        found = sorted(Path(folder).expanduser().rglob(name))
        if len(found) != 1:
            raise ValueError(
                f"{folder} must hold one {name}, and holds {len(found)}. "
                "Give the folder into which you unpacked the authors' archive."
            )
        paths[part] = found[0]
    return paths


def load_authors_lsa(folder: Path | str) -> TurkData:
    """The authors' own features, split and answers, from their `mturk-datasets.tar.gz`.

    We could not get that archive, so this has been tested only on made-up files of its shape.
    """
    paths = find_authors_files(folder)
    (train, train_gold), (test, test_gold) = _features(paths["gold"]), _features(paths["test"])
    given = _read(paths["mturk"], ["id", "annotator", "class"])
    answers = Answers.from_columns(given["id"], given["annotator"], given["class"])
    return TurkData(train, test, train_gold, test_gold, answers.align(train.index), "sentiment")


def _features(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    topics = [name for name in pd.read_csv(path, nrows=0) if name.startswith("TOPIC")]
    table = _read(path, ["id", "class", *(topics or ["TOPIC0"])]).set_index("id")
    features = table[topics].apply(pd.to_numeric, errors="coerce")
    if not (is_sound := np.isfinite(features).all(axis=1)).all():
        raise ValueError(f"{path}: a feature of sentence {is_sound.idxmin()} is no number.")
    return features, table["class"]


def _read(path: Path, columns: list[str]) -> pd.DataFrame:
    table = pd.read_csv(path, usecols=set(columns).__contains__)
    if absent := [name for name in columns if name not in table]:
        raise ValueError(f"{path} has no column {absent[0]!r}.")
    if table.empty or table.isna().any(axis=None):
        raise ValueError(
            f"{path} has no rows, or blank cells. The archive may have been cut short."
        )
    return table
