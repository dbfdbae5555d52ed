"""When does MA-LR win? Every method on ten real crowds. `docs/ten-crowds.md` has the protocol."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from malr_crowd.studies.featured import CROWDS, load_featured
from malr_utils.answers import Answers
from malr_utils.data.turk import TurkData
from malr_utils.experiments import compare_turk, interval_table, paired_difference
from malr_utils.experiments import settings as s
from malr_utils.experiments.folds import generator

MALR = (s.AUTHORS, s.PRINTED)
RIVALS = ("MVsoft", "MVhard", "Raykar", "Raykar (w/prior)", *s.CONTROLS)
METHODS = (*RIVALS, *MALR, s.GOLD)
ANSWERS_PER_ITEM = (1, 2, 3, None)
ANSWERS_PER_WORKER = 5
PROTOCOL, SPLIT = "protocol", "workers split"
MEAN = "Mean of the crowds"
COLUMNS = ["variant", "dataset", "answers_per_item", "repeat", "fold", "method"]


def title(crowd: str) -> str:
    """A crowd's name, as a reader would write it."""
    special = {"amazon_isbook": "Amazon books", "labelme": "LabelMe", "weather_amt": "Weather"}
    return special.get(crowd, crowd.replace("_", " ").capitalize())


def variants(prior_sd: float) -> dict[str, s.Settings]:
    """One change each to the fair settings. `prior_sd` is what those choose on a crowd."""
    return {
        "σ halved": replace(s.FAIR, prior_sd=prior_sd / 2),
        "σ doubled": replace(s.FAIR, prior_sd=prior_sd * 2),
        "σ = 2": replace(s.FAIR, prior_sd=s.TURK.prior_sd),
        "one row an item": replace(s.FAIR, rows="item"),
        "30 rounds": replace(s.FAIR, rounds=30),
    }


def run(checkpoints: Path | None = None) -> pd.DataFrame:
    """Each method's accuracy on each fold of each crowd."""
    return pd.concat(one_crowd(name, checkpoints) for name in CROWDS)


def one_crowd(name: str, checkpoints: Path | None = None) -> pd.DataFrame:
    def compare(data: TurkData, **options: Any) -> pd.DataFrame:
        return compare_turk(METHODS, {name: data}, checkpoints=checkpoints, **options)

    data = load_featured(name)
    tables = {PROTOCOL: compare(data, answers_per_item=ANSWERS_PER_ITEM)}
    tables[SPLIT] = compare(replace(data, answers=split_workers(data.answers)))
    prior_sd = with_all_answers(tables[PROTOCOL])["prior_sd"].median()
    for variant, settings in variants(prior_sd).items():
        tables[variant] = compare(data, settings=settings, repeats=1)
    table = pd.concat(tables, names=["variant"]).reset_index("variant")
    return table[[*COLUMNS, "test_acc", "consensus_acc", "prior_sd"]]


def split_workers(answers: Answers, size: int = ANSWERS_PER_WORKER) -> Answers:
    """The same answers, with each worker's dealt out at random to made-up workers, `size` each."""
    order = pd.Series(generator("split workers").random(answers.n_answers))
    turn = order.groupby(answers.annotator).rank("first").to_numpy(int) - 1
    names, made_up = np.unique(np.c_[answers.annotator, turn // size], axis=0, return_inverse=True)
    return replace(answers, annotator=made_up, annotators=pd.RangeIndex(len(names)))


def with_all_answers(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["answers_per_item"].isna()]


def means(folds: pd.DataFrame) -> pd.DataFrame:
    """The protocol's mean accuracies. A blank `answers_per_item` means all."""
    keys = ["dataset", "method", "answers_per_item"]
    groups = folds[folds["variant"] == PROTOCOL].groupby(keys, sort=False, dropna=False)
    return groups[["test_acc", "consensus_acc"]].mean().reset_index()


def mean_over_crowds(leads: pd.Series) -> dict[str, float]:
    """The interval takes the crowds as the sample, so it allows for how much they differ."""
    return paired_difference(leads, 0 * leads)._asdict()


def leads(folds: pd.DataFrame, metric: str = "test_acc") -> pd.DataFrame:
    """Each MA-LR's lead over each rival: on each crowd, and then as a mean over the crowds."""
    keys, tables = ["variant", "answers_per_item", "method", "baseline"], []
    for (variant, fits), rival in product(folds.groupby("variant", sort=False), RIVALS):
        table = interval_table(fits[fits["method"].isin([*MALR, rival])], metric, rival)
        tables.append(table[table["method"] != rival].assign(variant=variant))
    each = pd.concat(tables)[[*keys, "dataset", "difference", "low", "high", "p_value"]]
    overall = [
        dict(zip(keys, values, strict=True)) | {"dataset": MEAN} | mean_over_crowds(rows)
        for values, rows in each.groupby(keys, sort=False, dropna=False)["difference"]
    ]
    return pd.concat([each, pd.DataFrame(overall)], ignore_index=True)
