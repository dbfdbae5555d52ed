"""Files that are easy to misread: each gives its right result, at once or by a printed command."""

import json
import re
import shlex
from pathlib import Path

import pytest

from malr_crowd.commands.main import main
from malr_crowd.readers import read_answers
from malr_crowd.readers.spans import read_spans
from malr_crowd.sequences import find_consensus

ALPHA, F1 = "krippendorff_alpha", "f1_spans"
# What is understood or noted, a measure, and its value.
RIGHT = {
    "forms_plain.csv": ("50 answers on 10 items by 5", ALPHA, 1),
    "forms_resubmitted.csv": ("50 answers on 10 items by 5", ALPHA, 0.937),
    "qualtrics_test_responses.csv": ("50 answers on 10 items by 5", ALPHA, 0.672),
    "qualtrics_tags.csv": ("50 answers on 10 items by 5", ALPHA, 0.876),
    "adjudication_column.csv": ("60 answers on 30 items by 2", ALPHA, 0.027),
    "tick_vectors.csv --layout wide --columns ada,ben": (r"Classes \(5\)", ALPHA, 0.332),
    "numpy_lists.csv": ("'calm', 'tense', 'unclear'", ALPHA, 0.370),
    "own_spelling": ("Only 'ben' writes 'compliant'", ALPHA, 0.348),
    "form_question.csv --question 'Overall quality'": ("8 items by 4", ALPHA, 0.626),
    "spanish_cp1252.csv": ("'niño'", ALPHA, 0.669),
    "argilla2_to_json.json": ("drafts.*flattened export", "cohen_kappa", 0.39),
    "argilla2_flat.jsonl": ("10 draft", "cohen_kappa", 0.70),
    "ls_truth.csv": ("ground truth.*JSON export", F1, 0.333),
    "ls_data_spans.csv": ("8 spans", F1, 0),
    "doccano_relation_project": ("8 spans", F1, 0),
    "ls_redone.csv": ("8 spans", F1, 1),
    "ls_text_by_url.json": ("15 spans", F1, 0.8),
    "doccano_chinese": ("'杭州'", F1, 1),
    "pos_tags": ("21 tokens", "kappa_all", 0.836),
    "suffix_tags": (r"Types \(3\)", F1, 0.8),
    "tags_with_remarks.tsv": ("2 annotators: 'ann', 'bob'", F1, 0.6),
}
ASKED = {  # the first command that is printed gives these
    "raters_as_rows_r.csv": ("12 items by 3", ALPHA, 0.028),
    "text_over_id": ("30 items", ALPHA, 0.543),
    "ls_images_other_ids": ("12 items", ALPHA, 0.460),
    "rows_by_position": ("29 items", ALPHA, 0.733),
    "long_with_criteria.csv --question Tone": ("40 answers on 20 items by 3", ALPHA, 0.254),
    "na_class/answers.csv": ("400 answers", None, None),
}


@pytest.fixture
def run(monkeypatch, capsys):
    monkeypatch.chdir(Path(__file__).parents[2] / "samples/misread")

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return run


def assert_gives(printed, said, measure, value):
    assert re.search(said, printed.err)
    if measure:
        assert json.loads(printed.out)[measure] == pytest.approx(value, abs=0.005)


@pytest.mark.parametrize("arguments", RIGHT)
def test_read_rightly(run, arguments):
    assert_gives(run(f"agreement --json {arguments}"), *RIGHT[arguments])


@pytest.mark.parametrize("arguments", ASKED)
def test_the_first_command_is_right_and_every_one_runs(run, arguments):
    commands = re.findall("(?m)^    malr (.*)", run(f"agreement --json {arguments}", 1).err)
    assert_gives([*map(run, commands)][0], *ASKED[arguments])


@pytest.mark.parametrize(
    ("name", "message"),
    [("errors.xls", "'#REF!'"), ("webanno_tsv", "WebAnno"), ("potato", "only the folders 'ada'")],
)
def test_refusals_are_true(run, name, message):
    assert message in run(f"agreement {name}", 1).err


@pytest.mark.parametrize("name", ["ls_crlf", "ls_data_spans", "ls_redone", "ls_with_question"])
def test_one_project_gives_one_result_in_each_format(run, name):
    for flags in "", "--format spans":
        assert (
            len({run(f"agreement --json {name}.{kind} {flags}").out for kind in ("csv", "json")})
            == 1
        )
    assert read_spans(f"{name}.csv").documents == read_spans(f"{name}.json").documents


def test_documents_are_joined_and_those_never_opened_do_not_vote(run):
    accents = find_consensus(read_spans("nfd"))
    assert (len(accents.marked.documents), len(accents.disputed)) == (30, 15)
    assert sum(map(len, find_consensus(read_spans("unopened")).spans)) == 60


def test_what_would_fill_the_memory_or_the_stack_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text(
        "item," + ",".join(map(str, range(4000))) + "\n" + "p,x\n" * 9000
    )
    (tmp_path / "a.jsonl").write_text("".join(f'{{"w{n}": "x"}}\n' for n in range(9000)))
    for name in "a.csv", "a.jsonl":
        with pytest.raises(ValueError, match="most rows have few"):
            read_answers(tmp_path / name)
    deep = '{"text": "Hi", "label": [[0, 2, "X"]], "more": ' + "[" * 10**5 + "]" * 10**5 + "}\n"
    (tmp_path / "deep.jsonl").write_text(deep * 2)
    with pytest.raises(ValueError, match="not valid JSON"):
        read_spans(tmp_path / "deep.jsonl")


def written(tmp_path, header, row):
    rows = [row(item, who) for item in range(40) for who in ("ann", "bo", "cy")]
    (tmp_path / "a.csv").write_text("\n".join([header, *rows]))
    return tmp_path / "a.csv"


def test_the_id_that_annotators_share_names_the_item(tmp_path):
    path = written(
        tmp_path, "id,image_id,worker,label", lambda i, w: f"{w}{i},p{i},{w},{'xy'[i % 2]}"
    )
    assert len(read_answers(path)) == 40


def test_a_model_beside_numbered_raters_is_an_annotator(tmp_path):
    rows = [
        f"p{n},{'xy'[n % 2]},{'xy'[n % 3 > 0]},{'xy'[n % 5 > 1]},{'xy'[n % 2]}" for n in range(40)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["item,rater1,rater2,rater3,gpt4", *rows]))
    assert "gpt4" in read_answers(tmp_path / "a.csv").annotators


def test_spacing_and_exponents_make_no_new_class_item_or_document(tmp_path):
    def row(item, who):
        is_odd = who == "bo"
        return f"{item},{who},The {' ' * is_odd}text {item},{item % 3}{'E+00' * is_odd}"

    answers = read_answers(written(tmp_path, "id,worker,text,label", row))
    assert (len(answers), len(answers.classes)) == (40, 3)
    for who, text in {"ann": "to Oslo", "bo": "  to\xa0Oslo"}.items():
        record = {"text": text, "label": [[len(text) - 4, len(text), "LOC"]]}
        (tmp_path / f"{who}.jsonl").write_text(json.dumps(record))
    (document,) = read_spans(tmp_path.glob("*.jsonl")).documents
    assert document.spans["ann"] == document.spans["bo"]


def test_label_studios_headers_may_have_been_tidied(run, tmp_path):
    header, rows = Path("ls_redone.csv").read_text("utf-8").split("\n", 1)
    (tmp_path / "a.csv").write_text(f"{header.replace('_', ' ').title()}\n{rows}", "utf-8")
    assert read_spans(tmp_path / "a.csv").documents == read_spans("ls_redone.csv").documents
