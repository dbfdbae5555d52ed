"""Random crowds in every layout, with distracting columns: read rightly, or asked about."""

import json

import numpy as np
import pandas as pd
import pytest

from malr_crowd.commands.flags import LAYOUTS
from malr_crowd.readers import read_answers
from malr_crowd.readers.request import Unclear

CLASSES = [["cat", "dog"], ["cat", "dog", "bird", "fish"], ["0", "1"], [*"012"], [*"12345"]]
PEOPLE = [["ann", "bo", "cy", "di", "ed", "flo"], [f"rater{n}" for n in range(6)], [*"ABCDEF"]]
ITEMS = ["{}", "p{:02}", "photo{}.jpg"]


def crowd(rng, right=None):
    """One answer a row, and columns that describe the items."""

    def pick(options):
        return options[rng.integers(len(options))]

    classes, people = pick(CLASSES), pick(PEOPLE)[: rng.integers(3, 7)]
    items = [*map(pick(ITEMS).format, range(101, 101 + rng.integers(15, 40)))]
    truth = rng.choice(classes, len(items))
    shape = len(items), len(people)
    luck, skill = rng.random(shape), rng.uniform(0.4, 0.9, len(people))
    is_right = luck < (skill if right is None else right)
    wide = pd.DataFrame(
        np.where(is_right, truth[:, None], rng.choice(classes, shape)), items, people
    )
    wide = wide.mask((rng.random(shape) < pick([0, 0, 0.2])) & (np.arange(shape[1]) > 1))
    about = {
        pick(["text", "body"]): [f"The thing came on day {item}, in a box" for item in items],
        pick(["gold", "true_label"]): truth,
        "source": rng.choice(["web", "app"], len(items)),
        pick(["length", "size"]): rng.integers(200, 900, len(items)),
        "when": [f"2020-01-{1 + n % 28:02} 10:{n:02}" for n in range(len(items))],
        pick(["majority", "chosen"]): wide.mode(axis=1)[0].to_numpy(),
    }
    about = pd.DataFrame(about, items).loc[:, rng.random(len(about)) < 0.3]
    long = wide.stack().dropna().rename_axis(["item", "annotator"]).rename("label").reset_index()
    return long, wide, about, pick


def write(layout, rng, right=None):
    """A table in that layout, and the answers that it holds."""
    long, wide, about, pick = crowd(rng, right)
    item, who = pick(["item", "id", "photo_id", "thing"]), pick(["worker", "rater_id", "who"])
    label = pick(["label", "rating", "said"])
    if layout in ("long", "one-hot"):
        ticks = pd.get_dummies(long["label"]).astype(pick([int, bool]))
        said = ticks if layout == "one-hot" else long[["label"]]
        table = long[["item", "annotator"]].join(said).join(about, on="item")
        if rng.random() < 0.3:
            table["seconds_taken"] = rng.uniform(1, 30, len(table)).round(2)
        if rng.random() < 0.3:
            table["country"] = table["annotator"].map(lambda name: "PT" if name < "c" else "NZ")
        table = table.sample(frac=1, random_state=rng)
        return table.rename(columns={"item": item, "annotator": who, "label": label}), long
    if layout == "transposed":
        table = wide.T.reset_index(names=who)
        return table.assign(Timestamp="2020-01-01") if rng.random() < 0.5 else table, long
    if layout == "counts":
        about = about.drop(columns="chosen", errors="ignore")  # as a number, it is one more count
        cells = pd.crosstab(long["item"], long["label"])
        cells = cells.assign(total=cells.sum(axis=1)) if rng.random() < 0.3 else cells
    elif layout == "lists":
        join = pick([json.dumps, repr, ",".join, "; ".join, "|".join, " ".join])
        cells = long.groupby("item").agg(lambda values: join(list(values)))
        cells = cells.set_axis(["annotators", pick(["labels", "said"])], axis=1)
        cells = cells if rng.random() < 0.5 else cells.iloc[:, 1:]
    else:
        cells = wide
    is_named = layout == "wide" or "annotators" in cells
    return cells.join(about).reset_index(names=item), long if is_named else long.assign(
        annotator=""
    )


def is_right(answers, expected):
    found = answers.to_frame().astype(str)
    found["item"] = found["item"].str.replace(
        r"^The thing came on day |, in a box$", "", regex=True
    )
    found = found.assign(annotator="") if answers.anonymous else found
    return sorted(found.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def outcome(path, expected):
    try:
        return "right" if is_right(read_answers(path), expected) else "misread"
    except Unclear as error:
        offered = (read_answers(path, **options) for _, options in error.readings)
        return "asked" if any(is_right(answers, expected) for answers in offered) else "stuck"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_silent_misread(tmp_path, layout):
    outcomes = {}
    for seed in range(15):
        table, expected = write(layout, np.random.default_rng(seed))
        table.to_csv(tmp_path / "answers.csv", index=False)
        outcomes[seed] = outcome(tmp_path / "answers.csv", expected)
    assert {seed: o for seed, o in outcomes.items() if o not in ("right", "asked")} == {}
    assert "right" in outcomes.values()


LEVELS = [0, 0.5, 0.7, 0.9, 0.97, 1]  # the chance that an answer copies the truth


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_reading_does_not_depend_on_agreement(tmp_path, layout):
    for seed in range(8):
        outcomes = set()
        for right in LEVELS:
            table, expected = write(layout, np.random.default_rng(seed), right)
            table.to_csv(tmp_path / "answers.csv", index=False)
            outcomes.add(outcome(tmp_path / "answers.csv", expected))
        assert outcomes in ({"right"}, {"asked"}), seed


@pytest.mark.parametrize(("n_raters", "n_items", "K"), [(3, 6, 2), (5, 10, 3), (8, 20, 5)])
def test_a_form_is_read_alike_at_any_agreement(n_raters, n_items, K):
    rng, words = np.random.default_rng(K), np.array(["calm", "tense", "dull", "odd", "warm"])
    for right in LEVELS * 3:
        shape = n_raters, n_items
        said = np.where(
            rng.random(shape) < right, rng.integers(K, size=n_items), rng.integers(K, size=shape)
        )
        form = pd.DataFrame(
            words[said], columns=[f"How is line {n} of it?" for n in range(n_items)]
        )
        answers = read_answers(
            form.assign(Timestamp=[f"2026/03/0{n + 1}" for n in range(n_raters)])
        )
        assert (len(answers), answers.n_answers) == (n_items, said.size)
