"""What real files of spans hold."""

import json

import pytest

from malr_crowd.readers.spans import Span, looks_like_spans, read_spans
from tests.malr_crowd import span_files as files
from tests.malr_crowd.span_files import json_lines, write


def marked(source, **options):
    """For each document, each annotator's marked words."""
    return [
        {who: [span.words(d.text) for span in spans] for who, spans in d.spans.items()}
        for d in read_spans(source, **options).documents
    ]


def studio(tmp_path, text, *annotations, data=None):
    task = {"id": 7, "data": data or {"text": text}, "annotations": annotations}
    return write(tmp_path / "tasks.json", json.dumps([task]))


def studio_span(start, end, quote, who=1, **more):
    value = {"start": start, "end": end, "text": quote, "labels": ["X"]}
    return {"completed_by": who, "result": [{"to_name": "text", "value": value}], **more}


@pytest.mark.parametrize("start", [14, 16, 13, 15])  # code points, UTF-16; each with CRLF as one
@pytest.mark.parametrize("tool", ["brat", "doccano", "studio"])
def test_offsets_however_they_are_counted(tmp_path, tool, start):
    text = "😀😀 so\r\nwe saw Oslo again"
    if tool == "brat":
        write(tmp_path / "1/a.txt", text)
        path = write(tmp_path / "1/a.ann", f"T1\tX {start} {start + 4}\tOslo\r\n").parent
    elif tool == "doccano":
        path = json_lines(
            tmp_path / "1.jsonl", [{"text": text, "label": [[start, start + 4, "X"]]}]
        )
    else:
        path = studio(tmp_path, text, studio_span(start, start + 4, "Oslo"))
    assert read_spans(path).documents[0].spans == {"1": [Span(14, 18, "X")]}


def test_copies_of_a_text_with_other_line_ends_are_one_document(tmp_path):
    for who, text, start in ("a", "\ufeffWe\r\nsaw Oslo\r\n", 9), ("b", "We\nsaw Oslo", 7):
        write(tmp_path / who / "d.txt", text)
        write(tmp_path / who / "d.ann", f"T1\tX {start} {start + 4}\tOslo")
    assert marked(tmp_path) == [{"a": ["Oslo"], "b": ["Oslo"]}]
    write(tmp_path / "b/d.txt", "We\nsaw Oslo burn")
    with pytest.raises(ValueError, match="'d'.*text.*'a'.*'b'"):
        read_spans(tmp_path)


@pytest.mark.parametrize("save", [files.brat, files.label_studio, files.label_studio_csv])
def test_an_offset_that_does_not_match_names_the_document(tmp_path, save):
    paths = save(tmp_path, {"Bo left": {"a": []}, "We saw Oslo": {"a": [(7, 11, "X")]}})
    for path in tmp_path.rglob("*.*"):
        path.write_text(path.read_text().replace("We saw", "We all saw"))
    with pytest.raises(ValueError, match="'0*1'.*X.*7–11.*'Oslo'"):
        read_spans(paths)


@pytest.mark.parametrize("span", [(3, 99, "X"), (5, 2, "X"), (-1, 2, "X")])
@pytest.mark.parametrize("save", [files.doccano, files.prodigy])
def test_an_offset_outside_the_text_is_an_error(tmp_path, save, span):
    with pytest.raises(ValueError, match="document '-?[01]': the X span"):
        read_spans(save(tmp_path, {"We saw Oslo": {"a": [span]}}))


def test_brat_with_gaps_nesting_spaces_and_other_lines(tmp_path):
    write(tmp_path / "d.txt", "North and South America, New\nYork.")
    lines = "T1\tX 0 5;16 23\tNorth America\nT2\tX 9 23\t South America\nT3\tx 10 15\tSouth\n"
    lines += "T4\tX 25 28;29 33\tNew York\nR1\tNear Arg1:T1 Arg2:T2\nA1\tSure T1\n*\tEquiv T1 T2\n"
    write(tmp_path / "a/d.ann", lines + "#1\tAnnotatorNotes T1\tT9 is wrong\n")
    write(tmp_path / "b/d.ann", "")
    write(tmp_path / "b/._d.ann", "\0\5")
    write(tmp_path / "c/other.txt", "Never opened.")
    expected = [{"a": ["North … America", "South", "South America", "New\nYork"], "b": []}]
    folders = [tmp_path / "a", tmp_path / "b"]
    assert marked(folders) == marked([folder / "d.ann" for folder in folders]) == expected
    assert {span.type for span in read_spans(folders).spans} == {"X"}
    assert marked(folders, skip_empty=True) == [{"a": expected[0]["a"]}]
    write(tmp_path / "b/d.ann", "T1 X 0 5 North")
    with pytest.raises(ValueError, match=r"d.ann, line 1"):
        read_spans(folders)


def test_one_folder_of_documents_is_one_annotator(tmp_path):
    files.brat(tmp_path, files.made_up(3, ("ann",))[0])
    assert read_spans(tmp_path / "ann").annotators == ["ann"]


def test_label_studio_counts_only_submitted_work(tmp_path):
    path = studio(
        tmp_path,
        None,
        studio_span(0, 9, "Ada\\nByron"),
        {"completed_by": 2, "result": []},
        {"completed_by": 3, "result": [], "was_cancelled": True},
        studio_span(0, 3, "Ada", 4, ground_truth=True),
        studio_span(0, 3, "Ada", 5, reviews=[{"accepted": False}]),
        data={"source": "a long name of a newspaper", "body": "Ada\nByron left"},
    )
    assert marked(path) == [{"1": ["Ada\nByron"], "2": []}]


def test_a_repeated_text_is_two_documents_and_a_repeated_task_a_correction(tmp_path):
    rows = [{"id": n, "text": "Hi Bo", "label": [[n, n + 2, "X"]]} for n in (0, 3)]
    json_lines(tmp_path / "a.jsonl", rows)
    json_lines(tmp_path / "b.jsonl", [row | {"id": row["id"] + 9} for row in rows])
    json_lines(tmp_path / "admin.jsonl", [row | {"label": []} for row in rows])
    assert marked(tmp_path) == [{"a": ["Hi"], "b": ["Hi"]}, {"a": ["Bo"], "b": ["Bo"]}]
    task = {"text": "Hi Bo", "_input_hash": 5, "answer": "accept", "_annotator_id": "c"}
    again = task | {"spans": [{"start": 3, "end": 5, "label": "X"}]}
    assert marked(json_lines(tmp_path / "p.jsonl", [task, again])) == [{"c": ["Bo"]}]


def test_people_who_each_ran_their_own_tool_are_named_by_file(tmp_path):
    paths = [studio(tmp_path / who, "Hi Bo", studio_span(3, 5, "Bo")) for who in "ab"]
    assert marked(paths) == [{"a": ["Bo"], "b": ["Bo"]}]


def test_an_annotator_field_counts_unless_it_was_copied_into_every_file(tmp_path):
    rows = [{"id": 1, "text": "Hi Bo", "annotator": who, "label": [[3, 5, "X"]]} for who in "ab"]
    assert marked(json_lines(tmp_path / "one.jsonl", rows)) == [{"a": ["Bo"], "b": ["Bo"]}]
    rows[1] |= {"id": 2, "text": "Hi Cy"}
    assert read_spans([json_lines(tmp_path / f"{n}.jsonl", rows) for n in "xy"]).annotators == [
        *"xy"
    ]


def test_a_file_that_also_asks_a_question_is_a_table(tmp_path):
    annotation = studio_span(3, 5, "Bo")
    assert looks_like_spans(studio(tmp_path, "Hi Bo", annotation))
    annotation["result"].append({"from_name": "mood", "value": {"choices": ["glad"]}})
    assert not looks_like_spans(studio(tmp_path, "Hi Bo", annotation))
    assert marked(tmp_path) == [{"1": ["Bo"]}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "Hi", "label": [[0, 2, "X"]]}\n{"text": "H', "not valid JSON.*line 2"),
        ('{"id": 4, "label": [[0, 2, "X"]]}', "--text, among 'id', 'label'\\."),
        ('{"text": "Hi", "answer": "accept", "_view_id": "ner"}', "accepts or rejects"),
        ('{"item": 1}', "has no spans"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_spans(write(tmp_path / "a.jsonl", content))
