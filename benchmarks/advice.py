"""Follow each kind of advice on the nineteen crowds: points of accuracy gained at the same cost."""

import numpy as np
import pandas as pd

from malr_crowd import CrowdClassifier
from malr_crowd.consensus.planning import rank_annotators
from malr_crowd.consensus.report import Report
from malr_crowd.studies.budget import Replay, accuracy, first_round
from malr_crowd.studies.crowds import FAMILIES, load_crowd
from malr_utils.answers import Answers
from malr_utils.experiments.paired import mean_interval

ORDERS = range(5)
READ = 10  # of the answers of someone under review
EXPERTS_SHARE = 0.1  # of the items with gold


def mostly_wrong(replay: Replay, gold: pd.Series) -> np.ndarray:
    """For each annotator, what reading a few of their answers would show."""
    given = replay.answers.to_frame().assign(gold=gold.to_numpy()[replay.answers.item])
    read = given.dropna().groupby("annotator").head(READ)
    wrong = (read["label"] != read["gold"]).groupby(read["annotator"]).mean()
    return wrong.reindex(replay.answers.annotators).to_numpy() > 0.5


def follow(recorded: Answers, gold: pd.Series, order: int) -> dict[str, float]:
    first = first_round(recorded, order)
    rng, advice = np.random.default_rng([order, 1]), first.model.annotators_["advice"].to_numpy()

    def gain(followed: CrowdClassifier, ignored: CrowdClassifier) -> float:
        return accuracy(followed, gold) - accuracy(ignored, gold)

    def with_expert(items: pd.Series) -> CrowdClassifier:
        return CrowdClassifier().fit(None, first.answers, gold=gold[items].dropna())

    anyone = first.buy(1).model  # one more answer an item, from whoever comes
    has_more = rng.permutation(np.flatnonzero(first.left))
    some = np.bincount(has_more[::2], minlength=len(gold))

    lists = Report(first.model, first.answers)
    known = gold.dropna().index
    relabel = lists.table("relabel.csv").query("item in @known")["item"]
    relabel = relabel[: int(EXPERTS_SHARE * len(known))]
    at_random = rng.choice(known, len(relabel), replace=False)
    return {
        "drop": gain(first.buy(1, advice == "drop").model, anyone),
        "review": gain(
            first.buy(1, (advice == "review") & mostly_wrong(first, gold)).model, anyone
        ),
        "ask": gain(first.buy(1, np.argsort(rank_annotators(first.model))).model, anyone),
        "n_more": gain(first.follow_plan(some.sum(), False).model, first.buy(some).model),
        "relabel": gain(with_expert(relabel), with_expert(at_random)),
        "spot_check": gain(with_expert(lists.table("spot_check.csv")["item"]), first.model),
    }


def removing(recorded: Answers, gold: pd.Series) -> float:
    """Not advised: the gain from deleting, out of all the answers, those of people marked drop."""
    everything = Replay.shuffled(recorded, 0).buy(recorded.per_item)
    stays = (everything.model.annotators_["advice"] != "drop").to_numpy()[recorded.annotator]
    fewer = Replay(recorded, everything.turn, stays)
    labelled = gold.where(fewer.answers.per_item > 0)
    return accuracy(fewer.model, labelled) - accuracy(everything.model, labelled)


def run() -> pd.DataFrame:
    """The mean's interval is over the crowds."""
    rows = {}
    for name in FAMILIES:
        crowd = load_crowd(name)
        rows[name] = pd.DataFrame(follow(*crowd, order) for order in ORDERS).mean()
        rows[name]["removing"] = removing(*crowd)
    gains = pd.DataFrame(rows).T
    return pd.concat([gains, mean_interval(gains).T])
