"""Inputs that few people bring: each has its right answers, or an error that names the cause."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from malr_crowd.readers import read_answers

LONG = "item,annotator,label\n"
TWO = LONG + "1,a,x\n1,b,y\n"
BY_ROW = "{},p,q,r\n{},x,y,x\n{},x,y,y\n{},x,x,y\n{},y,y,y\n"


def lines(*records):
    return "\n".join(map(json.dumps, records))


def task(*annotations):
    return [{"id": 1, "data": {"text": "one"}, "annotations": [*annotations]}]


def choice(who, label, **more):
    result = {"from_name": "q", "type": "choices", "value": {"choices": [label]}}
    return {"completed_by": who, "result": [result], **more}


def verdict(who, answer):
    return {"text": "one", "_input_hash": 1, "label": "SPAM", "answer": answer, "_session_id": who}


@pytest.fixture
def read(tmp_path):
    def read(source, options):
        if isinstance(source, str):
            (path := tmp_path / "answers.txt").write_text(source)
            return read_answers(path, **options)
        return read_answers(source, **options)

    return read


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ('item\tannotator\tlabel\ttext\n1\ta\tx\t"so\n1\tb\ty\tgood"\n', {}, "a:x b:y"),
        (LONG + '1,a,"1,5"\n1,b,1\n1,c,5\n', {}, "a:1.5 b:1 c:5"),
        ("item,annotator,tone,topic\n1,a,x,p\n1,b,y,q\n", {"question": "tone"}, "a:x b:y"),
        (
            "item,rater1,rater2\n1,x,p\n2,y,q\n3,x,p\n",
            {"drop": "rater1"},
            "rater2:p rater2:q rater2:p",
        ),
        (
            'HITId,WorkerId,Answer.taskAnswers\n1,a,"[{""q"":""x""}]"\n1,b,"[{""q"":""y""}]"\n1,c,"[{"\n',
            {},
            "a:x b:y",
        ),
        (lines(verdict("a", "accept"), verdict("b", "reject")), {}, "a:accept b:reject"),
        (
            lines(*({"rows": [{"item": 1, "annotator": w, "label": c}]} for w, c in ["ax", "by"])),
            {"records": "rows"},
            "a:x b:y",
        ),
        (pd.DataFrame(task(choice(1, "x"), choice(2, "y"))), {}, "1:x 2:y"),
        (
            json.dumps(task(choice(1, "x", ground_truth=True), choice(2, "y", ground_truth=True))),
            {},
            "1:x 2:y",
        ),
        (
            "StartDate,EndDate,ResponseId,Q1,Q2\nStart Date,End Date,Response ID,One?,Two?\n"
            "2020-01-01,2020-01-01,R_1,x,y\n2020-01-02,2020-01-02,R_2,x,x\n",
            {},
            "R_1:x R_2:x R_1:y R_2:x",
        ),
        (
            pd.concat([pd.DataFrame({"a": ["x"], "b": ["y"]})] * 2),
            {"wide": True},
            "a:x b:y a:x b:y",
        ),
    ],
)
def test_the_answers_are_read(read, source, options, expected):
    frame = read(source, options).to_frame()
    assert " ".join(f"{who}:{label}" for _, who, label in frame.to_numpy()) == expected


@pytest.mark.parametrize(
    "source",
    [
        "item,labels\n1,\"('x', 'x', 'y')\"\n2,\"('y', 'y', 'y')\"\n",
        pd.DataFrame({"item": [1, 2], "labels": [["x", "x", "y"], np.array(["y", "y", "y"])]}),
    ],
)
def test_tuples_lists_and_arrays_hold_votes(read, source):
    assert read(source, {}).votes().tolist() == [[2, 1], [0, 3]]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (TWO, {"repeats": "first"}, "repeats must be one of .* not 'first'"),
        (TWO, {"layout": "tall"}, "layout must be one of .* not 'tall'"),
        (TWO, {"layout": "long", "wide": True}, "--wide does not go with --layout long"),
        (TWO, {"label": "label", "wide": True}, "--wide does not go with --label"),
        (TWO, {"item": "item", "annotator": "item", "label": "label"}, "three different columns"),
        (LONG + "1,a,x\n1,a,y\n", {}, "contradicted by its own annotator"),
        (LONG + '1,a,"[{""x"":1}]"\n1,b,"[{""x"":2}]"\n', {}, "'label' holds boxes"),
        ("T1\tPER 0 3\tAnn\n", {}, "a brat file"),
        (BY_ROW.format("name", "Ann", "Bo", "Cy", "Di"), {}, "a row is an item or an annotator"),
        (BY_ROW.format("tag", *(f"rater {n}" for n in "1234")), {}, "an item or an annotator"),
        (
            "item,workers,labels\n1,a;b,x;y;y\n",
            {"layout": "lists", "annotator": "workers", "label": "labels"},
            "In row 2, .* differ in length",
        ),
        (
            "item,yes,no\n1,2,1\n2,-1,3\n",
            {"layout": "counts", "columns": ["yes", "no"]},
            "'-1' in row 3 of 'yes' is not a count",
        ),
        ("item,yes,no\n1,20000000,1\n2,1,3\n", {"layout": "counts"}, "the limit is 20,000,000"),
        (sparse.eye(3), {}, "0 could be a class or a gap"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "several columns called 'a'"),
        (
            np.array([[f"i{n}", who, "xy"[n % 2]] for n in range(8) for who in "abc"]),
            {},
            "looks like one answer a row",
        ),
    ],
)
def test_the_refusal_names_its_cause(read, source, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(source, options)
