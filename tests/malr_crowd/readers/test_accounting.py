"""Every entry is counted or tallied, and a doubt about one is a refusal."""

import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from malr_crowd.readers import read_answers
from malr_crowd.readers.patterns import select
from malr_crowd.readers.request import Unclear

PETS, PEOPLE = ["cat", "dog", "fox"], ["ann", "bo", "cy"]
SAID = [
    (f"p{n}", who, PETS[(n + (n % 4 == k)) % 3]) for n in range(12) for k, who in enumerate(PEOPLE)
]
LONG = pd.DataFrame(SAID, columns=["item", "annotator", "label"])
WIDE = LONG.pivot(index="item", columns="annotator", values="label").reset_index()


def triples(answers):
    return sorted(answers.to_frame().itertuples(index=False, name=None))


def first_suggestion(source, match, **options):
    with pytest.raises(Unclear, match=match) as error:
        read_answers(source, **options)
    return read_answers(source, **options | error.value.readings[0][1])


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        is_table = isinstance(content, pd.DataFrame)
        (tmp_path / name).write_text(
            content.to_csv(index=False) if is_table else json.dumps(content)
        )
        return tmp_path / name

    return save


CELL = st.sampled_from(["x", "y", "", " ", None, "NA", "skip"])
ENTRY = st.tuples(*map(st.sampled_from, ["123", ["a", "b", "gold", "z"]]), CELL, st.booleans())


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(ENTRY, max_size=30), st.sampled_from(["commonest", "last", "ticks", "separate"]))
def test_the_counted_and_the_uncounted_add_up(rows, rule):
    rows = [*rows, ("9", "a", "x", False), ("9", "b", "skip", False), ("9", "z", "x", False)]
    frame = pd.DataFrame(rows, columns=["item", "annotator", "label", "was_cancelled"])
    answers = read_answers(frame, missing="skip", drop="z", repeats=rule)
    left_out = dict(answers.left_out)
    assert answers.n_answers + sum(left_out.values()) == len(rows)
    assert left_out.get("cancelled", 0) == frame["was_cancelled"].sum()
    assert left_out.get("gold", 0) == sum(row[1] == "gold" and not row[3] for row in rows)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.tuples(CELL, CELL, CELL), max_size=8), st.sampled_from(["wide", "transposed"]))
def test_a_grids_cells_add_up(rows, layout):
    frame = pd.DataFrame([*rows, ("x", "y", "skip")], columns=PEOPLE)
    answers = read_answers(frame, layout=layout, columns="*", missing="skip")
    assert answers.n_answers + sum(dict(answers.left_out).values()) == frame.size


@pytest.mark.parametrize("mark", ["NA", "NaN", "NULL", "#N/A", "<NA>", "\\N"])
def test_what_programs_write_is_a_gap(mark):
    frame = WIDE.replace("fox", mark)
    assert read_answers(frame).classes.tolist() == ["cat", "dog"]
    assert read_answers(frame, classes=["cat", "dog", mark]).n_answers == 36


@pytest.mark.parametrize("mark", ["None", "N/A", "-"])
def test_what_may_be_a_gap_is_asked_about_only_in_a_full_grid(mark):
    frame = WIDE.replace("fox", mark)
    assert first_suggestion(frame, "(?s)missing=.*classes=").classes.tolist() == ["cat", "dog"]
    frame.loc[0, "ann"] = None
    assert mark in read_answers(frame).classes
    assert mark in read_answers(LONG.replace("fox", mark)).classes


@pytest.mark.parametrize(
    ("labels", "is_off"),
    [
        ([1, 2, 9], True),
        ([0, 1, -99], True),
        (["yes", "no", 999], True),
        ([1, 2, 500], True),
        ([-1, 0, 1], False),
        ([7, 8, 9], False),
        ([0, 50, 99], False),
        (["none", "mild", "severe"], False),
    ],
    ids=str,
)
def test_numbers_off_the_scale(labels, is_off):
    frame = WIDE.replace(dict(zip(PETS, map(str, labels), strict=True)))
    answers = first_suggestion(frame, "off the scale") if is_off else read_answers(frame)
    assert {*answers.classes} == {*map(str, labels[: 3 - is_off])}


def test_minus_one_is_an_answer_in_a_long_table_that_omits_its_gaps():
    frame = LONG.replace({"cat": "0", "dog": "2", "fox": "-1"})
    assert first_suggestion(frame, "off the scale").classes.tolist() == ["0", "2"]
    assert read_answers(frame[1:]).classes.tolist() == ["-1", "0", "2"]


def test_a_row_for_each_tick():
    answers = first_suggestion(pd.concat([LONG, LONG[:9].assign(label="big")]), "several labels")
    assert answers.n_answers == 36 and ("p0", "bo", "big + cat") in triples(answers)


@pytest.mark.parametrize(
    ("before", "after", "is_later"),
    [
        ("2024-03-01 09:00", "2024-03-02 08:00", True),
        ("1700000000", "1700000009", True),
        ("Fri Mar 01 10:00:00 PST 2024", "Sat Mar 02 09:00:00 PST 2024", True),
        ("01/02/2024", "02/01/2024", False),
        ("3.5", "12", False),
    ],
)
def test_a_later_row_corrects_an_earlier_one_if_the_times_show_it(before, after, is_later):
    frame = pd.concat([LONG[:1].assign(label="owl", time=after), LONG.assign(time=before)])
    assert triples(read_answers(frame)) == sorted([("p0", "ann", "owl")] * is_later + SAID[1:])


def test_ids_that_differ_in_case_are_different_people():
    frame = LONG[LONG.index % 3 == LONG.index // 3 % 3].replace({"ann": "aB3x", "bo": "Ab3X"})
    assert read_answers(frame).annotators.tolist() == ["Ab3X", "aB3x", "cy"]


def test_spellings_that_vary_at_random_or_by_batch_are_one_class():
    for is_upper in np.random.default_rng(0).random(36) < 0.5, LONG.index < 18:
        frame = LONG.assign(label=LONG["label"].mask(is_upper, LONG["label"].str.upper()))
        assert len(read_answers(frame).classes) == 3


def test_a_spreadsheet_drops_leading_zeros(save):
    number = WIDE["item"].str[1:]
    files = [
        save("ann.csv", pd.DataFrame({"item": number.str.zfill(3), "label": WIDE["ann"]})),
        save("bo.csv", pd.DataFrame({"item": number, "label": WIDE["bo"]})),
    ]
    answers = read_answers(files)
    assert answers.items[7] == "007" and answers.per_item.tolist() == [2] * 12


ROUND = {"item": "'@u0", "n_more": 1, "text": "cut", "answered_by": "ann; bo", "ask": "di"}
STUDIO = {"completed_by": "di", "result": [{"from_name": "q", "value": {"choices": ["fox"]}}]}
NEXT = {
    "long.csv": ROUND | {"annotator": "di", "label": "fox"},
    "wide.csv": ROUND | {"di": "fox"},
    "di.csv": ROUND | {"label": "fox"},
    "turk.csv": {f"Input.{k}": v for k, v in ROUND.items()}
    | {"HITId": "H", "WorkerId": "di", "Answer.q": "fox"},
    "studio.csv": ROUND | {"id": 1, "annotator": "di", "annotation_id": 1, "q": "fox"},
    "studio.json": {"id": 1, "data": ROUND, "annotations": [STUDIO]},
}


@pytest.mark.parametrize("name", NEXT)
def test_the_next_round_joins_the_first(save, name):
    first = WIDE.assign(review="About " + WIDE["item"]).replace("p0", "@u0")
    second = [NEXT[name]] if name.endswith(".json") else pd.DataFrame([NEXT[name]])
    files = [save("first.csv", first), save(name, second)]
    answers = read_answers(files, text="review", columns="ann:cy")
    assert (len(answers), answers.n_answers) == (12, 37)
    assert ("@u0", "di", "fox") in triples(answers)
    assert answers.item_data["text"]["@u0"] == "About p0"


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("q*", ["Q1", "Q2", "Q10"]),
        ("Q1:Q2", ["Q1", "Q2"]),
        ("2-3", ["Q1", "Q2"]),
        ("Q10,id", ["id", "Q10"]),
        ("a:b", ["a:b"]),
        ("Rate [*", ["Rate [x]"]),
    ],
)
def test_patterns(pattern, found):
    assert select(["id", "Q1", "Q2", "Q10", "a:b", "Rate [x]"], pattern) == found


def test_several_lists_of_records(save):
    rows = LONG.to_dict("records")
    path = save("a.json", {"name": "pets", "train": rows[:30], "test": rows[30:]})
    assert first_suggestion(path, "'train', 'test'").n_answers == 30
    assert read_answers(save("b.json", {"a": {"b": rows}}), records="a.b").n_answers == 36


def test_columns_named_as_annotators_are_suggested_first():
    frame = WIDE.set_axis(["text", "annotator1", "annotator2", "annotator3"], axis=1)
    frame = frame.assign(topic=["a", "b", "c"] * 4, source=np.repeat([*"wxyz"], 3))
    assert first_suggestion(frame, "more than one way").annotators.tolist()[:3] == [*frame][1:4]


def workbook(path, rows, *merged):
    book = Workbook()
    book.active.title, book.active.sheet_state = "old", "hidden"
    for sheet, content in (book.active, [[*LONG], *SAID]), (book.create_sheet("new"), rows):
        for row in content:
            sheet.append(row)
    book.active = 1
    for cells in merged:
        book["new"].merge_cells(cells)
    book.save(path)
    return path


def test_merged_cells_line_breaks_and_a_hidden_sheet(tmp_path):
    rows = [
        ["Pets"],
        [*LONG],
        ["p0", "ann", "cat_x000D_"],
        [None, "bo", "cat"],
        ["p1", "bo", "dog"],
    ]
    answers = read_answers(workbook(tmp_path / "a.xlsx", rows, "A1:C1", "A3:A4"))
    assert triples(answers) == [("p0", "ann", "cat"), ("p0", "bo", "cat"), ("p1", "bo", "dog")]


@pytest.mark.parametrize(("cell", "shown"), [("#REF!", "#REF!"), ("=C2", "#FORMULA!")])
def test_errors_and_formulas_with_no_value(tmp_path, cell, shown):
    path = workbook(tmp_path / "a.xlsx", [[*LONG], *SAID, ["p0", "di", cell]])
    assert triples(first_suggestion(path, re.escape(shown))) == sorted(SAID)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_pandas_saves_two_levels(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    for frame in LONG.pivot(index="item", columns="annotator"), LONG.set_index([*LONG][:2]):
        frame.to_csv(path) if suffix == ".csv" else frame.to_excel(path)
        assert triples(read_answers(path)) == triples(read_answers(frame)) == sorted(SAID)


def test_a_forms_repeated_header_is_not_two_levels(tmp_path):
    lines = ["Timestamp" + ",Which pet?" * 3, "1/1/2024,cat,dog,cat", "", "1/2/2024,cat,dog,dog"]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    assert read_answers(tmp_path / "a.csv").per_item.tolist() == [2, 2, 2]


def test_ods(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = (
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in [LONG, *SAID]
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml", f'<d><table:table table:name="a">{"".join(rows)}</table:table></d>'
        )
    assert triples(read_answers(tmp_path / "a.ods")) == sorted(SAID)
