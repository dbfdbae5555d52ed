"""Work to hand on: relabel.csv and spot_check.csv to an expert, next_round.csv to a crowd."""

import html
import json
import re
from itertools import islice

import numpy as np
import pandas as pd

from malr_crowd.consensus.report.findings import Findings
from malr_crowd.readers.names import with_role
from malr_crowd.spreadsheet import to_csv
from malr_crowd.words import votes_in_words

SPOT_CHECK_ITEMS = 100  # enough to measure the share of right labels to 10 points or better
MOST_OF_A_ROUND = 0.1  # for one annotator, if there are enough others
SPARE_NAMES = 2  # in `ask`, for when someone is not free


def relabel(found: Findings) -> pd.DataFrame:
    """The doubtful items, the most doubtful first.

    `label` is left empty, so that only the rows that someone has checked come back as gold.
    """
    items = found.doubtful
    columns = {
        "item": items["item"],
        "label": "",
        "suggested": items["label"],
        "confidence": items["confidence"],
        "votes": votes_in_words(found.answers, items.index),
    }
    return pd.DataFrame(columns).join(_content(found))


def spot_check(found: Findings) -> pd.DataFrame:
    """A random sample in random order. It shows no label, which might sway whoever checks."""
    items = found.inferred.dropna(subset="label")
    sample = items.sample(min(SPOT_CHECK_ITEMS, len(items)), random_state=0)
    return sample[["item"]].assign(label="").join(_content(found))


def next_round(found: Findings) -> pd.DataFrame:
    """The items that get more answers, the most doubtful first, with whom to ask."""
    answers, n_more = found.answers, found.n_more
    order = np.argsort(np.nan_to_num(found.model.confidence_).round(9), kind="stable")
    planned = order[n_more[order] > 0]
    table = pd.DataFrame({"item": answers.items[planned], "n_more": n_more[planned]}, planned)
    table = table.join(_content(found))
    if answers.anonymous:
        return table
    names = np.array(answers.annotators.astype(str), dtype=object)
    by_item = pd.Series(answers.annotator).groupby(answers.item).indices
    # Nobody is asked for more than they have given so far, unless an even share is more.
    room = np.minimum(answers.per_annotator, MOST_OF_A_ROUND * n_more.sum())
    room = np.maximum(room, n_more.sum() / max(len(found.to_ask), 1))
    queue, answered_by, ask = dict.fromkeys(found.to_ask.tolist()), [], []
    for item in planned:
        done = set(answers.annotator[by_item.get(item, [])].tolist())
        free = list(islice((who for who in queue if who not in done), n_more[item] + SPARE_NAMES))
        for who in free[: n_more[item]]:
            room[who] -= 1
            if room[who] <= 0:  # to the back
                queue[who] = queue.pop(who)
        answered_by.append("; ".join(names[sorted(done)]))
        ask.append("; ".join(names[free]))
    return table.assign(answered_by=answered_by, ask=ask)


def for_turk(plan: pd.DataFrame) -> str:
    """Turk puts each cell into HTML, and refuses emoji. Escaped, no cell is a formula either."""

    def escaped(cell: object) -> str:
        unsafe = r"^[-+=@\s]|[^\0-\x7f]"
        return re.sub(unsafe, lambda found: f"&#{ord(found[0])};", html.escape(str(cell)))

    shown = plan.drop(columns=["answered_by", "ask"], errors="ignore")
    return to_csv(shown.map(escaped, na_action="ignore"))


def for_label_studio(plan: pd.DataFrame) -> str:
    """Tasks in JSON, where a name such as 1.10 stays a name."""
    tasks = json.loads(plan.astype({"item": str}).to_json(orient="records"))
    return json.dumps([{"data": task} for task in tasks], indent=1) + "\n"


def _content(found: Findings) -> pd.DataFrame:
    """What a person must see to answer, by the items' positions: a text, or an image's address.

    The answers' other columns stay out, since these files are passed on. The column that --text
    named keeps its name too, so that the same flag reads the new answers.
    """
    data = found.answers.item_data
    if data is None:
        return pd.DataFrame()
    shown = with_role(data, "content")
    shown += [name for name in data if name not in shown and data[name].equals(data.get("text"))]
    taken = ("item", "label")
    return data[[name for name in shown if name not in taken]].reset_index(drop=True)
