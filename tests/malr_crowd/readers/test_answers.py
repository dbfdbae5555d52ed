"""Tables of answers, as people save them, against what they are known to hold."""

import csv
import io
import json
import random
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from malr_crowd import read_answers
from malr_crowd.readers.text import read_text
from malr_utils.data.registry import fetch

SAMPLES = Path(__file__).parents[2] / "samples"
LONG, WIDE = ((SAMPLES / name).read_text("utf-8") for name in ("long.csv", "wide.csv"))
ROWS = list(csv.reader(io.StringIO(LONG)))
EXPECTED = {tuple(row[:3]) for row in ROWS[1:]}
TEXTS = {row[0]: row[3] for row in ROWS[1:]}


def triples(answers):
    found = list(answers.to_frame().itertuples(index=False, name=None))
    assert len(found) == len(set(found))
    return set(found)


def as_csv(rows, **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | options).writerows(rows)
    return out.getvalue()


def resaved(text, change=lambda row: row, **options):
    return as_csv(map(change, csv.reader(io.StringIO(text))), **options)


@pytest.fixture
def read(tmp_path):
    def read(content, name="answers.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_answers(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("name", ["long.csv", "mturk_batch.csv", "label_studio.json", "toloka.tsv"])
def test_samples_hold_the_same_answers_and_text(name):
    answers = read_answers(SAMPLES / name)
    text = answers.item_data["text"]
    found = {(text[item], who[-1], label) for item, who, label in triples(answers)}
    assert found == {(TEXTS[item], who[-1], label) for item, who, label in EXPECTED}
    assert any("Left out 1" in note for note in answers.notes) == (name != "long.csv")


SAVED = {
    "as it is": lambda text: text,
    "semicolons": lambda text: resaved(text, delimiter=";"),
    "tabs": lambda text: resaved(text, delimiter="\t"),
    "bars": lambda text: resaved(text, delimiter="|"),
    "spaces": lambda text: resaved(text, delimiter=" ", quoting=csv.QUOTE_ALL),
    "sep line": lambda text: "sep=;\n" + resaved(text, delimiter=";"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 unmarked": lambda text: text.encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "title": lambda text: "Reviews, round 2\n\n# by the team\n" + text,
    "two headers": lambda text: "Details,,Values,\n" + text,
    "units": lambda text: text.replace("\n", "\n-,,,\n", 1),
    "blank rows": lambda text: text.replace("\n", "\n\n  \n,,,\n"),
    "total": lambda text: text + "Total,43\n",
    "header again": lambda text: text.replace("\n7,", "\n" + text.split("\n")[0] + "\n7,", 1),
    "header case": lambda text: text.replace("item,", " ITEM ,").replace("label", "Label"),
    "label case": lambda text: text.replace("positive", "POSITIVE. ", 2),
    "wide digits": lambda text: text.replace("\n12,", "\n１２,", 1) + text.split("\n")[-2],
    "reversed columns": lambda text: resaved(text, lambda row: row[::-1]),
    "offset": lambda text: resaved(text, lambda row: ["", *row, ""]),
    "extra": lambda text: resaved(text, lambda r: [*r, "batch" if r[0] == "item" else "first"]),
    "fenced": lambda text: f"```csv\n{text}```\n",
}


@pytest.mark.parametrize("text", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(read, text, how):
    answers = read(SAVED[how](text))
    assert triples(answers) == EXPECTED
    assert answers.items.tolist() == list(TEXTS)
    if text is LONG:
        assert answers.item_data["text"].to_dict() == TEXTS


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Crème brûlée – “très” bon…", "cp1252"),
        ("Батарея держит всю неделю, очень доволен покупкой", "cp1251"),
        ("電池は一週間もちます。とても満足しています", "cp932"),
        ("电池可以用一个星期，我对这个产品非常满意", "gb18030"),
    ],
)
def test_code_pages_are_guessed_and_noted(tmp_path, words, encoding):
    (tmp_path / "a.csv").write_bytes(f"item,text\r\n1,{words}\r".encode(encoding))
    notes = []
    assert read_text(tmp_path / "a.csv", notes=notes) == f"item,text\n1,{words}\n"
    assert encoding in notes[0]


def test_encoding_can_be_named(read):
    answers = read("item,Łukasz,b\n1,żółty,żółty\n".encode("cp1250"), encoding="cp1250")
    assert triples(answers) == {("1", "Łukasz", "żółty"), ("1", "b", "żółty")}


@pytest.mark.parametrize("name", ["long.csv", "wide.csv"])
def test_workbook_with_a_cover_sheet(tmp_path, name):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="cover", index=False)
        table = pd.read_csv(SAMPLES / name)
        table.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    assert triples(read_answers(tmp_path / "a.xlsx")) == EXPECTED
    with pytest.raises(ValueError, match="'x' is none of 'cover', 'data'"):
        read_answers(tmp_path / "a.xlsx", sheet="x")


def test_frames_and_matrices():
    expected = {(int(item), who, label) for item, who, label in EXPECTED}
    long, wide = pd.read_csv(SAMPLES / "long.csv"), pd.read_csv(SAMPLES / "wide.csv")
    renamed = long.rename(columns={"item": "task", "annotator": "Worker ID", "label": "rating"})
    indexed = long.set_index(["item", "annotator"])
    for frame in long, long.astype("category"), renamed, indexed, wide, wide.set_index("item"):
        assert triples(read_answers(frame)) == expected
    assert read_answers(wide.set_index("item")[::-1]).items.tolist() == list(range(12, 0, -1))
    matrix = read_answers([[1, -1, 2], [-1, -1, -1], [2, -1, None]], missing=-1)
    assert triples(matrix) == {(0, 0, 1), (0, 2, 2), (2, 0, 2)}
    assert matrix.aligned and len(matrix) == len(matrix.annotators) == 3


def test_no_name_is_retyped_or_taken_for_missing(read):
    items = ["007", "7", "7.0", "1e3", "NA", "null", "TRUE"]
    rows = [(i, who, label) for i in items for who, label in [("NA", "None"), ("01", "NA")]]
    rows += [("007", "1", "nan")]
    text = as_csv([ROWS[0][:3], *rows])
    assert triples(read(text, classes=["None", "NA", "nan"])) == set(rows)
    assert triples(read(text)) == {row for row in rows if row[2] == "None"}


def test_spellings_of_a_label_are_one_class(read):
    text = "item,rater,label\n1,a,Anger\n1,b,anger\n2,a,anger \n2,b,anger\n3,a,joy\n"
    answers = read(text)
    assert answers.classes.tolist() == ["anger", "joy"]
    assert any("'Anger', 'anger', 'anger ' as 'anger'" in note for note in answers.notes)
    assert read(text, exact_names=True).classes.tolist() == ["Anger", "anger", "joy"]
    assert read(text, classes=["Joy", "Fear", "Anger"]).votes().sum(axis=0).tolist() == [1, 0, 4]


def test_numbers_as_labels(read):
    answers = read("item,a,b\n1,10,10.0\n2,2,2.0\n3,1.1,1.10\n4,2,\n")
    assert answers.classes.tolist() == ["1.1", "1.10", "2", "10"]


def test_annotators_merge_by_case_unless_they_share_an_item(read):
    answers = read("item,rater,label\n1,Ann,x\n2,ann,y\n3,Ann,y\n1,bo,x\n1,Bo,y\n")
    assert answers.annotators.tolist() == ["Ann", "Bo", "bo"]


def test_minus_one_is_refused_unless_it_is_declared(read):
    text = "item,a,b,c\n1,-1,-1,0\n2,1,-1,-1\n3,-1,1,-1\n4,0,-1.0,1\n"
    with pytest.raises(ValueError, match=r"(?s)'-1' fills 7 cells.*missing=.*classes="):
        read(text)
    assert read(text, classes=[-1, 0, 1]).n_answers == 12
    assert read(text, missing=-1).n_answers == 5


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(*map(st.sampled_from, ["123", "ab", "xyz"])), max_size=25), st.randoms())
def test_repeats_count_once_in_any_order(rows, shuffler):
    rows = [*rows, ("9", "a", "x")]
    given_by = defaultdict(Counter)
    for item, who, label in rows:
        given_by[item, who][label] += 1
    tops = {pair: labels.most_common(2) + [(None, 0)] for pair, labels in given_by.items()}
    expected = {(*pair, top[0][0]) for pair, top in tops.items() if top[0][1] > top[1][1]}
    answers = read_answers(pd.DataFrame(rows, columns=ROWS[0][:3]), repeats="commonest")
    assert triples(answers) == expected
    repeats = len(rows) - len(given_by)
    assert any(f"Merged {repeats} repeated" in note for note in answers.notes) == (repeats > 0)
    shuffler.shuffle(rows)
    again = read_answers(pd.DataFrame(rows, columns=ROWS[0][:3]), repeats="commonest")
    assert again.to_frame().equals(answers.to_frame())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("header", [[], [["q", "who", "said"]], [["V1", "V2", "V3"]]])
def test_a_long_table_with_unknown_headers_is_never_read_as_wide(read, seed, header):
    """All three columns hold small numbers, as a wide table's would."""
    rng = random.Random(seed)
    n_items, n_people, n_classes = rng.choice([5, 20]), rng.choice([3, 5, 20]), rng.choice([2, 3])
    rows = [(i, w, rng.randrange(n_classes)) for i in range(n_items) for w in range(n_people)]
    with pytest.raises(ValueError, match="item=.*, annotator=.*, label="):
        read(as_csv(header + rows))
    columns = header[0] if header else [1, 2, 3]
    answers = read(as_csv(header + rows), **dict(zip(ROWS[0][:3], columns, strict=True)))
    assert triples(answers) == {tuple(map(str, row)) for row in rows}


@pytest.mark.parametrize("labels", [[0, 1], [1, 2, 3, 4, 5], ["text", "image", "other"]])
@pytest.mark.parametrize("ids", [None, "{}", "photo{}.jpg"])
@pytest.mark.parametrize("header", [None, ["ann", "bo", "cy", "di"], [0, 1, 2, 3]])
def test_wide_tables_with_and_without_header_and_item_column(read, labels, ids, header):
    rng = np.random.default_rng(0)
    cells = np.where(
        rng.random((30, 4)) < 0.6, rng.choice(labels, (30, 1)), rng.choice(labels, (30, 4))
    )
    cells = np.where(rng.random((30, 4)) < 0.8, cells.astype(str), "").tolist()
    items = [(ids or "{}").format(number) for number in range(1, 31)]
    rows = [[item, *row] if ids else row for item, row in zip(items, cells, strict=True)]
    if header:
        rows.insert(0, ["", *header] if ids else header)
    answers = read(as_csv(rows))
    people = header or range(1 + bool(ids), 5 + bool(ids))
    assert {tuple(map(str, triple)) for triple in triples(answers)} == {
        (item, str(who), label)
        for item, row in zip(items, cells, strict=True)
        for who, label in zip(people, row, strict=True)
        if label
    }


def test_wide_table_sets_other_columns_aside_and_keeps_the_silent(read):
    text = "id,text,source,ann,bo,cy,gold\n1,hi,web,x,x,,x\n2,ho,web,y,x,,y\n3,hm,app,,,,y\n"
    answers = read(text)
    assert answers.annotators.tolist() == ["ann", "bo", "cy"]
    assert answers.per_item.tolist() == [2, 2, 0]
    assert "Set aside 'text', 'source', 'gold'" in answers.notes[1]
    assert "gold" in read(text, wide=True, ignore=["source"], text="text").annotators


def test_row_names_as_r_writes_them(read):
    answers = read('"ann" "bo"\n"p" "x" "x"\n"q" "y" NA\n"r" "x" "y"\n', missing="NA")
    assert answers.items.tolist() == ["p", "q", "r"] and answers.per_annotator.tolist() == [3, 2]


def test_an_id_that_numbers_the_rows_is_not_the_item(read):
    rows = [[n, *row[1:]] for n, row in enumerate(ROWS[1:])]
    answers = read(as_csv([["id", *ROWS[0][1:]], *rows]))
    assert set(answers.items) == set(TEXTS.values())


def test_label_studio_csv(read):
    header = [
        "annotation_id",
        "annotator",
        "created_at",
        "id",
        "lead_time",
        "sentiment",
        "headline",
    ]
    rows = [[n, w, f"2026-01-{n}", i, n / 7, y, t] for n, (i, w, y, t) in enumerate(ROWS[1:])]
    assert triples(read(as_csv([header, *rows]))) == EXPECTED


def test_label_studio_leaves_out_what_is_not_an_answer(read):
    def said(who, *choices, **more):
        result = [{"from_name": "mood", "value": {"choices": choices}}]
        return {"completed_by": who, "result": result} | more

    tasks = [
        {"id": 1, "annotations": [said(1, "x"), said({"id": 2}, "y", "x")]},
        {"id": 2, "annotations": [said(1, "x", was_cancelled=True)], "drafts": [said(2, "y")]},
        {"id": 3, "annotations": [], "predictions": [said(3, "y")]},
    ]
    for text in json.dumps(tasks), "\n".join(map(json.dumps, tasks)):
        answers = read(text, "tasks.json")
        assert triples(answers) == {("1", "1", "x"), ("1", "2", "x + y")}
        assert answers.items.tolist() == ["1", "2", "3"]


def test_toloka_item_of_two_inputs_and_bare_quotes(read):
    header = "INPUT:q\tINPUT:doc\tOUTPUT:fits\tASSIGNMENT:worker_id\n"
    answers = read(header + '"a\tm\tyes\tw\n"a\tn\tno\tw\nb\tm\tno\tw\n')
    assert answers.items.tolist() == ['m | "a', "m | b", 'n | "a']


def test_turk_batch_without_hit_ids(read):
    header = "WorkerID,Input.truth,Input.song,Answer.genre,Answer.comment\r"
    answers = read(header + "w,pop,s1,pop,nice\rw,pop,s2,jazz\r")
    assert triples(answers) == {("s1", "w", "pop"), ("s2", "w", "jazz")}


FREE_TEXT = "".join(f"{n // 2},w{n % 2},remark {n}\n" for n in range(1200))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("item,annotator,label\n", "no answers"),
        ("item,annotator,label\n1,a,\n", "no answers"),
        ("item,annotator,label,rating\n1,a,x,3\n", "'label', 'rating' could each .* --label"),
        ("item,rater,mood,topic\n1,a,x,p\n1,b,y,q\n", "'mood', 'topic' could each .* --label"),
        ("item,rater,p,q\n1,a,x,x\n1,b,y,y\n2,a,y,x\n2,b,y,y\n", "'p', 'q' could each"),
        (
            "item,rater,worker,label\n1,a,p,x\n1,b,q,y\n2,a,q,x\n",
            "'rater', 'worker' .* --annotator",
        ),
        ("item,rater,answer\n" + FREE_TEXT, "'answer' holds 1,200 .* limit is 1,000 classes"),
        ("item,rater,label\n1,a,x\n\n,b,y\n", "Row 4 .*no item"),
        ("item,rater,label\n1,a,x\n1,,y\n", "Row 3 .*no annotator"),
        ("item,rater,label\n1,a,x\n1,b,y, or z\n", "Row 3 .* more cells than the header"),
        ('item,rater,label\n1,a,x\n1,b,"y\n2,a,x\n', "quotation mark .* line 3"),
        ("item,ann,ann\n1,x,y\n2,x,x\n", "several columns called 'ann'"),
        ('[{"id": 1,', "not valid JSON"),
        ('[{"id": 1, "annotations": [{"result": 3}]}]', "neither Label Studio"),
        (b"PK\x03\x04broken", "cannot be read as a workbook"),
        (b"\xd0\xcf\x11\xe0old", "cannot be read as a workbook"),
        (bytes(range(256)) * 20, "not a text file"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.needs("music/mturk_answers.csv")
def test_the_music_batch():
    answers = read_answers(fetch("music/mturk_answers.csv"))
    assert (answers.n_answers, len(answers), len(answers.annotators)) == (2945, 700, 44)


@pytest.mark.needs("sentiment/SP.csv")
def test_the_sentiment_file_has_no_header():
    answers = read_answers(fetch("sentiment/SP.csv"), annotator=1, item=2, label=3)
    assert (answers.n_answers, len(answers), len(answers.annotators)) == (27746, 4999, 203)


@pytest.mark.parametrize("option", [{"missing": "x"}, {"ignore": "x"}], ids=str)
def test_an_option_that_matches_nothing_is_an_error(read, option):
    with pytest.raises(ValueError, match="'x' (matches no label|names no column)"):
        read(LONG, **option)


def test_gold_is_no_annotator(read):
    assert triples(read(LONG + "1,gold,positive\n2,Ground truth,negative\n")) == EXPECTED
