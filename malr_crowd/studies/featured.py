"""Ten public crowds with gold labels, and features or texts. `data/README.md` credits them."""

from collections.abc import Callable
from functools import partial
from io import StringIO

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from malr_utils.answers import Answers
from malr_utils.data.registry import fetch
from malr_utils.data.turk import TurkData, load_music, load_sentiment, pseudonyms
from malr_utils.experiments.settings import one_of

N_TEXT_FEATURES = 100
LOW_RATING, HIGH_RATING, NO_RATING = 0.3, 0.7, 999_999_999

Crowd = tuple[pd.DataFrame, pd.Series, Answers]  # features and gold by item, and the answers


def load_featured(name: str) -> TurkData:
    """One of `CROWDS`, as training items alone: those that have both answers and gold."""
    X, gold, answers = CROWDS[one_of(CROWDS, name, "crowd")]()
    answers = answers.answered
    answers = answers[answers.items.isin(gold.dropna().index)]
    items = answers.items
    return TurkData(X.loc[items], None, gold[items], None, answers.align(items))


def _lsa(counts: sparse.csr_matrix, items: pd.Index) -> pd.DataFrame:
    """The one recipe for texts. It sees all of a crowd's texts, and none of its labels."""
    svd = TruncatedSVD(N_TEXT_FEATURES, algorithm="arpack", random_state=0)
    return pd.DataFrame(svd.fit_transform(TfidfTransformer().fit_transform(counts)), items)


def _from_texts(texts: pd.Series) -> pd.DataFrame:
    return _lsa(CountVectorizer().fit_transform(texts), texts.index)


def _answers(item: pd.Series, worker: pd.Series, label: pd.Series) -> Answers:
    """A worker's first answer to an item counts."""
    given = pd.DataFrame({"item": item, "worker": pseudonyms(worker), "label": label})
    return Answers.from_columns(*given.drop_duplicates(["item", "worker"]).to_numpy().T)


def _table(file: str, **options: object) -> pd.DataFrame:
    return pd.read_csv(fetch(f"with_features/{file}"), **options)


def _sentiment() -> Crowd:
    data = load_sentiment()
    return _from_texts(data.train["text"]), data.train_gold, data.answers


def _music() -> Crowd:
    data = load_music()
    return data.train, data.train_gold, data.answers


def _labelme() -> Crowd:
    X = np.load(fetch("with_features/labelme/LabelMe_VGG_avg_train.npy"))
    gold = _table("labelme/LabelMe_Z_train.txt", header=None)[0]
    Y = _table("labelme/answers.txt", header=None, sep=r"\s+")
    return pd.DataFrame(X), gold, Answers.from_matrix(Y, missing=-1)


def _ceka(stem: str, arff: str) -> Crowd:
    """An ARFF file whose last column is the class, followed by a list of its rows' items."""
    text = fetch(f"with_features/{arff}").read_text()
    rows, items = text[text.upper().index("@DATA") + len("@DATA") :].split("@ID-MAP")
    table = pd.read_csv(StringIO(rows), header=None).set_axis([*map(int, items.split())])
    X = pd.get_dummies(table.iloc[:, :-1]).rename(columns=str)
    gold = _table(f"{stem}.gold.txt", sep="\t", header=None, index_col=0)[1]
    given = _table(f"{stem}.response.txt", sep="\t", names=["worker", "item", "label"])
    return X, gold, _answers(given["item"], given["worker"], given["label"])


def _recidivism() -> Crowd:
    seen = ["sex", "age", "juv_fel_count", "juv_misd_count", "priors_count"]
    seen.append("charge_degree (misd/fel)")
    cases = _table("recidivism/compas_vignettes.csv", usecols=["id", *seen, "two_year_recid"])
    cases = cases.drop_duplicates("id").set_index("id")
    columns = ["individual_id", "user_id", "predicted_decision"]
    given = _table("recidivism/df_response.csv", usecols=columns, dtype={"individual_id": str})
    given = given[~given["individual_id"].str.startswith("dummy")]
    label = (given["predicted_decision"] > 50).astype(int)  # the worker gave a percentage
    answers = _answers(given["individual_id"].astype(int), given["user_id"], label)
    return cases[seen], cases["two_year_recid"], answers


def _movie_reviews() -> Crowd:
    def grade(rating: pd.DataFrame) -> pd.DataFrame:
        grades = (rating > LOW_RATING).astype(int) + (rating >= HIGH_RATING)
        return grades.where(rating != NO_RATING)

    counts = load_svmlight_file(fetch("with_features/movie_reviews/data_train_amt.txt"))[0]
    gold = grade(_table("movie_reviews/labels_train_amt.txt", header=None))[0]
    Y = grade(_table("movie_reviews/answers.txt", header=None, sep=r"\s+"))
    return _lsa(counts, gold.index), gold, Answers.from_matrix(Y)


def _amazon_isbook() -> Crowd:
    given = _table("amazon_isbook/crowd_answers.csv")
    reviews = given.groupby("question").first()
    answers = _answers(given["question"], given["worker"], given["crowd_label"])
    return _from_texts(reviews["text"]), reviews["gold_label"], answers


def _weather_amt() -> Crowd:
    given = _table("weather_amt/CF_amt.csv", names=["worker", "item", "label", "gold", "seconds"])
    gold = given.groupby("item")["gold"].first()
    tweets = _table("weather_amt/weather-evaluated-agg-DFE.csv", usecols=["tweet_id", "tweet_body"])
    texts = tweets.groupby("tweet_id")["tweet_body"].first()[gold.index]
    return _from_texts(texts), gold, _answers(given["item"], given["worker"], given["label"])


def _media_bias() -> Crowd:
    columns = ["sentence_id", "mturk_id", "text", "label_bias"]  # the others describe the workers
    path = fetch("with_features/media_bias/raw_labels_MBIC.xlsx")
    given = pd.read_excel(path, usecols=columns, engine="calamine").dropna(subset="mturk_id")
    texts = given.groupby("sentence_id")["text"].first()
    experts = _table("media_bias/final_labels_SG1.csv", sep=";", usecols=["text", "label_bias"])
    gold = texts.map(experts.groupby("text")["label_bias"].first())
    answers = _answers(given["sentence_id"], given["mturk_id"], given["label_bias"])
    return _from_texts(texts), gold.mask(gold == "No agreement"), answers


CROWDS: dict[str, Callable[[], Crowd]] = {
    "sentiment": _sentiment,
    "music": _music,
    "labelme": _labelme,
    "leaves": partial(_ceka, "leaves/leaves6", "leaves/leaves6.arffx"),
    "income": partial(_ceka, "income/income94", "income/Income94gold.arffx"),
    "recidivism": _recidivism,
    "movie_reviews": _movie_reviews,
    "amazon_isbook": _amazon_isbook,
    "weather_amt": _weather_amt,
    "media_bias": _media_bias,
}
