"""Tables that are easy to misread, the order of classes, and the examples in the docs."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from malr_crowd.commands.flags import LAYOUTS
from malr_crowd.readers import read_answers, read_gold
from malr_crowd.readers.request import Unclear

RNG, N = np.random.default_rng(1), 24
PEOPLE, ITEMS = ["ann", "bo", "cy", "di"], [f"i{n}" for n in range(N)]
TRUTH = RNG.choice(["cat", "dog", "bird"], (N, 1))
CELLS = np.where(RNG.random((N, 4)) < 0.7, TRUTH, RNG.choice(["cat", "dog", "bird"], (N, 4)))
WIDE = pd.DataFrame(CELLS, pd.Index(ITEMS, name="item"), PEOPLE)
LONG = WIDE.stack().rename_axis(["item", "annotator"]).rename("label").reset_index()
VOTES = pd.crosstab(LONG["item"], LONG["label"]).loc[ITEMS]
BY_ITEM = WIDE.to_dict("index")
GUESSED = {
    "nested records": [
        {"id": item, "annotators": [{"annotator_id": w, "label": y} for w, y in said.items()]}
        for item, said in BY_ITEM.items()
    ],
    "keyed by item": BY_ITEM,
    "a tally": [
        {"uid": item, "label_counter": row} for item, row in VOTES.to_dict("index").items()
    ],
    "saved by columns": LONG.to_dict(),
    "wrapped": {"version": 1, "data": LONG.to_dict("records")},
    "no annotators": LONG[["item", "label"]],
    "counts with a total": VOTES.assign(count=4, tweet="Some words").reset_index(),
}
ASKED = {  # the first reading that is offered is right
    "keyed by annotator": WIDE.to_dict(),
    "a frequency": LONG.groupby(["item", "label"]).size().rename("count").reset_index(),
    "gold called label": LONG.rename(columns={"label": "said"}).assign(label=TRUTH.repeat(4)),
    "counts with a row for each class": VOTES.T.assign(total=VOTES.sum()).reset_index(names="pet"),
    "initials like a statistic": WIDE.rename(columns={"di": "SD"}).reset_index(),
    "two questions": WIDE.add_suffix("_pet")
    .join(WIDE[::-1].set_axis(ITEMS).add_suffix("_toy"))
    .reset_index(names="item"),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="answers.txt"):
        is_table, is_text = isinstance(content, pd.DataFrame), isinstance(content, str)
        text = (
            content.to_csv(index=False) if is_table else content if is_text else json.dumps(content)
        )
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def assert_same_votes(answers):
    assert np.array_equal(answers.align(ITEMS).with_classes(VOTES.columns).votes(), VOTES)


@pytest.mark.parametrize("name", GUESSED)
def test_guessed(save, name):
    assert_same_votes(read_answers(save(GUESSED[name])))


@pytest.mark.parametrize("name", ASKED)
def test_asked(save, name):
    with pytest.raises(Unclear, match=r"read_answers\(\.\.\., ") as error:
        read_answers(save(ASKED[name]))
    assert_same_votes(read_answers(save(ASKED[name]), **error.value.readings[0][1]))


def test_a_summary_among_the_annotators_is_named(save):
    cells = pd.DataFrame(np.random.default_rng(0).random((60, 5)) < 0.8, columns=[*PEOPLE, "ed"])
    cells = (cells ^ (cells.index % 2 == 0)[:, None]).astype(int)
    mean = cells.mean(axis=1)
    notes = read_answers(save(cells.assign(extra=mean.round()))).notes
    assert "'extra' always sides with the majority" in notes[-1]
    numbered = cells.set_axis([f"rater{n}" for n in range(5)], axis=1)
    for table in cells.assign(extra=mean), numbered.assign(extra=mean.round()):
        with pytest.raises(Unclear, match="Is 'extra' an annotator") as error:
            read_answers(save(table))
        offered = (read_answers(save(table), **flags) for _, flags in error.value.readings)
        assert {len(answers.annotators) for answers in offered} == {5, 6}


@pytest.mark.parametrize(
    "text",
    [
        "Ka,Ke,Ki\nbreed 11,breed 1,breed 1\nbreed 19,breed 19,breed 19\nbreed 23,breed 2,breed 2",
        "item,Ka,Ke,Ki\np0,bee,cow,cow\np1,eel,cat,cat\np2,fox,gnu,yak",
        "item,Ka,Ke,Ki\np0,,bee,cow\np1,,cat,cat\np2,,gnu,gnu\np3,eel,gnu,gnu",
    ],
    ids=["like ids", "no label shared", "one answer"],
)
def test_few_answers_among_many_classes_are_not_set_aside(save, text):
    with pytest.raises(Unclear, match="Is 'Ka' an annotator") as error:
        read_answers(save(text))
    answers = read_answers(save(text), **error.value.readings[0][1])
    assert answers.annotators.tolist() == ["Ka", "Ke", "Ki"]


def test_rankings_are_not_counts_though_they_have_one_total(save):
    ranks = RNG.permuted(np.tile([1, 2, 3, 4], (8, 1)), axis=1).T
    table = pd.DataFrame(ranks, pd.Index(ITEMS[:4], name="item")).add_prefix("judge")
    assert read_answers(save(table.reset_index())).n_answers == 32


def test_a_column_of_questions_is_not_taken_for_repeats(save):
    path = save(pd.concat([LONG.assign(aspect="pet"), LONG.assign(aspect="size", label="big")]))
    with pytest.raises(Unclear, match="answer an item more than once"):
        read_answers(path)
    assert_same_votes(read_answers(path, question="pet"))


@pytest.mark.parametrize("item", [["story", "line"], "story,line"])
def test_an_item_named_by_two_columns(save, item):
    number = LONG["item"].str[1:].astype(int)
    table = LONG.drop(columns="item").assign(story=number // 4, line=number % 4)
    answers = read_answers(save(table), item=item)
    assert (len(answers), answers.n_answers) == (N, 4 * N)
    gold = read_gold(save("line,story,truth\n3,0,cat\n", "gold.csv"), answers, item=item)
    assert gold.to_dict() == {"0 | 3": "cat"}


def test_a_file_for_each_annotator_or_for_each_batch(save):
    own = [
        save(WIDE[[who]].set_axis(["mine"], axis=1).reset_index(), f"{who}.csv") for who in PEOPLE
    ]
    batches = [save(WIDE[n::2].reset_index(), f"batch{n}.csv") for n in range(2)]
    for paths in own, batches:
        assert read_answers(paths).to_frame().equals(read_answers(LONG).to_frame())
    numbered = read_answers([save(WIDE[n::2], f"{n}.csv") for n in range(2)])
    assert (len(numbered), numbered.n_answers) == (N, 4 * N)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ((VOTES / 4).reset_index(), "shares"),
        (",cat,dog\ncat,20,5\ndog,3,30\n", "confusion matrix"),
        (LONG.assign(start=range(4 * N), end=99), "spans by character offset"),
        (LONG.assign(label="the man said " + LONG["item"]), "transcription"),
    ],
)
def test_what_holds_no_classes_is_refused(save, table, message):
    with pytest.raises(ValueError, match=message):
        read_answers(save(table))


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["mid", "High", "low"], ["low", "mid", "High"]),
        (["10 - best", "2 - poor", "5"], ["2 - poor", "5", "10 - best"]),
        (["10", "2,5", "-3"], ["-3", "2.5", "10"]),
        (["low", "mid", "other"], None),
    ],
)
def test_the_order_of_classes(save, cells, classes):
    answers = read_answers(save(LONG.assign(label=cells * 32)))
    assert answers.ordered == bool(classes)
    assert answers.classes.tolist() == (classes or sorted(cells))


def test_declared_orders():
    scale = ["dog", "cat", "bird"]
    grades = pd.CategoricalDtype(scale, ordered=True)
    tables = WIDE.astype(grades), LONG.astype({"label": grades})
    for answers in *map(read_answers, tables), read_answers(LONG, classes=scale):
        assert answers.ordered and answers.classes.tolist() == scale
        assert_same_votes(answers)


@pytest.mark.parametrize("decimals", [0, 2])
def test_fine_scales(save, decimals):
    rng = np.random.default_rng(0)
    ratings = (rng.uniform(0, 85, (N, 1)) + rng.uniform(0, 15, (N, 4))).round(decimals)
    table = pd.DataFrame(ratings, columns=PEOPLE)
    for answers in read_answers(save(table)), read_answers(table), read_answers(ratings):
        assert answers.ordered
        assert np.array_equal(answers.classes.astype(float)[answers.label], ratings.ravel())


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["a, b", "b, a", "c"], ["a + b", "c"]),
        (['["b", "a"]', "['a', 'b']", '["c"]'], ["a + b", "c"]),
        (["Yes", "Yes, very", "No, never"], ["No, never", "Yes", "Yes, very"]),
    ],
)
def test_sets_of_ticks(save, cells, classes):
    assert read_answers(save(LONG.assign(label=cells * 32))).classes.tolist() == classes


def test_a_text_header_in_capitals(save):
    answers = read_answers(save(LONG.assign(TEXT="About " + LONG["item"])))
    assert answers.item_data["text"]["i3"] == "About i3"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_examples_in_the_docs(save, layout):
    page = (Path(__file__).parents[3] / "docs" / "files.md").read_text("utf-8")
    example = re.search(rf"(?m)^\| `{layout}` \|.*\| `(.*)` \|$", page)[1].replace("`<br>`", "\n")
    answers = read_answers(save(example), layout=layout)
    assert answers.classes.tolist() == ["cat", "dog"] and answers.votes()[0].tolist() == [1, 1]
    assert answers.anonymous or answers.annotators.tolist() == ["ann", "bo"]
