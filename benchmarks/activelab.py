"""Our plan beside cleanlab's ActiveLab, where there are features: the accuracy of the labels."""

import io
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.consensus import load
from malr_crowd import CrowdClassifier
from malr_crowd.consensus.planning import plan, rank_annotators
from malr_crowd.studies.budget import Replay
from malr_utils.answers import Answers
from malr_utils.experiments.paired import mean_interval
from malr_utils.softmax import Matrix

ORDERS = range(3)
ROUNDS, SHARE = 4, 0.25  # after the first answers, each round buys this many answers an item
C = {"music": 0.1, "sentiment": 1.0}  # the peer's penalty, for scaled features and for TF-IDF


def as_table(answers: Answers) -> pd.DataFrame:
    """cleanlab refuses an annotator with no answers."""
    given = pd.DataFrame({"item": answers.item, "who": answers.annotator, "label": answers.label})
    return given.pivot(index="item", columns="who", values="label")


def by_activelab(X: Matrix, replay: Replay, budget: int, C: float) -> tuple[Replay, np.ndarray]:
    """As its tutorial has it: retrain on the last consensus, and ask about the lowest scores."""
    from cleanlab import multiannotator as peer

    labels = peer.get_majority_vote_label(as_table(replay.answers))
    for done in range(ROUNDS + 1):
        table, classifier = as_table(replay.answers), LogisticRegression(C=C, max_iter=1000)
        proba = cross_val_predict(classifier, X, labels, method="predict_proba")
        quality = peer.get_label_quality_multiannotator(
            table, proba, calibrate_probs=True, verbose=False, return_detailed_quality=False
        )
        labels = quality["label_quality"]["consensus_label"].to_numpy(int)
        if done < ROUNDS:
            scores = np.where(replay.left, peer.get_active_learning_scores(table, proba)[0], np.inf)
            replay = replay.buy(np.bincount(np.argsort(scores)[:budget], minlength=len(scores)))
    return replay, replay.recorded.classes[labels]


def by_plan(X: Matrix, replay: Replay, budget: int, ask_the_best: bool) -> Replay:
    for _ in range(ROUNDS):
        model = CrowdClassifier().fit(X, replay.answers)
        n_more = plan(model.confidence_, replay.answers.per_item, budget, replay.left)
        replay = replay.buy(n_more, np.argsort(rank_annotators(model)) if ask_the_best else None)
    return replay


def compare(name: str, order: int) -> dict[str, float]:
    """All but one are aggregated by our model, so that only the choice of answers differs."""
    X, recorded, gold = load(name, with_features=True)
    # One answer an item, and two for every tenth: cleanlab needs some that can be compared.
    first = Replay.shuffled(recorded, order).buy(1 + (np.arange(len(recorded)) % 10 == 0))
    budget = int(SHARE * len(recorded))
    np.random.seed(order)  # cleanlab breaks ties at random
    with redirect_stdout(io.StringIO()):  # it lists the annotators whom it cannot compare
        peers, peers_labels = by_activelab(X, first, budget, C[name])
    evenly = first
    for _ in range(ROUNDS):
        fewest = np.lexsort(
            (np.random.random(len(gold)), evenly.answers.per_item, evenly.left == 0)
        )
        evenly = evenly.buy(np.bincount(fewest[:budget], minlength=len(gold)))
    replays = {
        "evenly": evenly,
        "ActiveLab": peers,
        "where in doubt": by_plan(X, first, budget, ask_the_best=False),
        "the plan": by_plan(X, first, budget, ask_the_best=True),
    }
    labels = {way: CrowdClassifier().fit(X, r.answers).consensus_ for way, r in replays.items()}
    labels["ActiveLab, with cleanlab's labels"] = peers_labels
    return {way: 100 * np.mean(found == gold) for way, found in labels.items()}


def run() -> pd.DataFrame:
    scores = {name: pd.DataFrame(compare(name, order) for order in ORDERS) for name in C}
    return pd.concat({name: mean_interval(table) for name, table in scores.items()})
