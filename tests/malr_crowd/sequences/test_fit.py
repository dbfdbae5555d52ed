"""From files of spans or tags to a consensus, a page and a saved tagger."""

import json
import zipfile
from collections import Counter

import pandas as pd
import pytest

from malr_crowd.commands.main import main
from malr_crowd.readers.spans import Corpus, Document, Span, read_spans
from malr_crowd.sequences import LatentTruthCRF, Tagger, find_consensus, read_conll
from malr_crowd.sequences.consensus import vote
from malr_crowd.tagging.passages import cut
from tests.malr_crowd import span_files as files

MARKUP = '</mark><script>alert(1)</script><img src="x" onerror=alert(1)>'


def run(*arguments, status=0):
    assert main([*map(str, arguments)]) == status


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def spans_in(path):
    return {
        r["text"]: [(s["start"], s["end"], s["label"]) for s in r["spans"]] for r in records(path)
    }


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, (work, _) = tmp_path_factory.mktemp("spans"), files.made_up(40, slip=0.15)
    work["Ring Zyxwa Qopt on 5550123 . Zyxwa is in ."] = {
        who: [(5, 15, "PER")] for who in ("ann", "bo")
    }
    run("fit", *files.doccano(folder, work), "--out", folder / "out")
    return work, folder / "out"


@pytest.mark.parametrize("save", [files.brat, files.label_studio, files.prodigy])
def test_every_tool_gives_the_same_consensus(tmp_path, fitted, save):
    work, out = fitted
    run("fit", *save(tmp_path / "in", work), "--out", tmp_path / "out")
    assert spans_in(tmp_path / "out/consensus.jsonl") == spans_in(out / "consensus.jsonl")
    assert (tmp_path / "out/annotators.csv").read_text() == (out / "annotators.csv").read_text()


def test_tags_give_it_too_and_both_files_hold_it(tmp_path, fitted):
    work, out = fitted
    run("fit", *files.conll(tmp_path, work), "--out", tmp_path / "out")
    agreed = spans_in(out / "consensus.jsonl")
    assert spans_in(tmp_path / "out/consensus.jsonl") == agreed
    for text, given in work.items():
        votes = Counter(span for spans in given.values() for span in spans)
        assert {span for span, n in votes.items() if n >= 2} <= set(agreed[text]) <= set(votes)
    again = find_consensus(read_conll(tmp_path / "out/consensus.conll")).spans
    assert [[span[:3] for span in spans] for spans in again] == list(agreed.values())
    assert len(read_spans(out / "consensus.jsonl").spans) == sum(map(len, again))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["0 3 A", "", ""], ""),
        (["0 3 A", ""], "0 3 A"),
        (["0 3 A", "0 7 A", "4 7 A"], "0 7 A"),  # all see an entity, and no two the same
        (["0 3 A, 4 7 A", "0 7 A"], "0 7 A"),
        (["0 7 A", "0 3 A", "0 3 A"], "0 3 A"),
        (["0 7 A, 4 7 B", "0 7 A, 4 7 B", "0 7 A"], "0 7 A, 4 7 B"),
        (["0 7 A, 4 7 B", "0 7 A", "0 7 A"], "0 7 A"),
        (["0 7 A", "0 8 A"], "0 7 A"),
        (["0 3 A", "0 3 B"], "0 3 B"),
    ],
)
def test_the_vote(given, expected):
    def spans(line):
        return [
            Span(int(a), int(b), t) for a, b, t in map(str.split, filter(None, line.split(",")))
        ]

    for order in given, given[::-1]:
        [passage] = cut(Document("d", "New Oak.", dict(enumerate(map(spans, order)))))
        assert vote(passage, {"A": 1, "B": 2}) == spans(expected)


def test_annotators_and_disputes_by_hand():
    ada, oslo = Span(0, 9, "PER"), Span(15, 19, "LOC")
    given = [
        {"a": [ada, oslo], "b": [ada, oslo], "c": [ada._replace(end=3), Span(10, 14, "PER")]},
        {"a": [ada], "b": [ada]},
        {"a": [ada], "c": [ada._replace(type="LOC")]},
    ]
    documents = [Document(str(n), "Ada Byron left Oslo", spans) for n, spans in enumerate(given)]
    found = find_consensus(Corpus(documents, [*"abc"]))
    assert found.disputed == [2, 0] and found.confidence == pytest.approx([2 / 3, 1, 1 / 2])
    assert found.annotators.loc["c"].tolist() == [2, 3, 0, 0, 0, 1, 1, 1, 1]
    # Without b, it is a against c on the first document, and c's extra span stands.
    assert found.annotators.loc["b"].tolist() == [2, 3, 1, 3 / 4, 6 / 7, 0, 0, 1, 0]


def test_a_crowd_gets_the_crf_unless_its_spans_nest(tmp_path):
    work, truth = files.made_up(20, tuple("abcdefgh"))
    found = find_consensus(read_spans(files.prodigy(tmp_path, work)))
    assert found.method == "crf"
    assert [[span[:3] for span in spans] for spans in found.spans] == list(truth.values())
    work["Bank of Oslo"] = dict.fromkeys("ab", [(0, 12, "ORG"), (8, 12, "LOC")])
    run("fit", *files.prodigy(tmp_path, work), "--out", tmp_path / "out")
    assert spans_in(tmp_path / "out/consensus.jsonl")["Bank of Oslo"] == work["Bank of Oslo"]["a"]
    assert (tmp_path / "out/consensus.conll").read_text().endswith("Oslo\tI-ORG\n\n")


def test_predict_in_each_format(tmp_path, fitted):
    text = "Zoë Smit never went to New York on day 77. Since day 78 AT&T has employed Bo."
    new = files.json_lines(
        tmp_path / "new.jsonl", [{"id": 1, "text": text}, {"id": 2, "text": " "}]
    )
    for name in "a.jsonl", "a.csv", "a.conll":
        run("predict", fitted[1], new, "--out", tmp_path / name)
    first, blank = records(tmp_path / "a.jsonl")
    found = [(text[span["start"] : span["end"]], span["label"]) for span in first["spans"]]
    assert found == [("Zoë Smit", "PER"), ("New York", "LOC"), ("AT&T", "ORG"), ("Bo", "PER")]
    assert not blank["spans"]
    assert pd.read_csv(tmp_path / "a.csv")["text"].tolist() == [words for words, _ in found]
    run("predict", fitted[1], tmp_path / "a.conll", "--out", tmp_path / "b.conll")
    assert (tmp_path / "b.conll").read_text() == (tmp_path / "a.conll").read_text()


def test_a_saved_tagger_is_no_pickle_and_keeps_no_word_of_one_text(tmp_path, fitted):
    with zipfile.ZipFile(fitted[1] / "malr_model.npz") as archive:
        assert archive.namelist() == ["model.json", "weights.npy"]
        features = archive.read("model.json").decode()
    assert "lovelace" in features and not any(part in features for part in ("zyx", "qopt", "555"))
    text = read_conll(files.conll(tmp_path, fitted[0]))
    model = LatentTruthCRF(n_rounds=1).fit(text)
    model.tagger_.save(tmp_path)
    assert Tagger.load(tmp_path).predict(text.sentences) == model.predict(text.sentences)


def test_what_cannot_be_fitted_or_would_be_lost_is_refused(tmp_path, capsys):
    [path] = files.prodigy(tmp_path, {"Bo left": {"a": []}})
    run("fit", path, "--out", tmp_path / "out", status=1)
    run("fit", files.write(tmp_path / "a.ann", "T1\tX 0 2\tBo\n"), "--out", tmp_path, status=1)
    assert "text of 'a'. Put a .txt beside" in capsys.readouterr().err
    files.write(tmp_path / "consensus.jsonl", "mine")
    run("fit", *files.prodigy(tmp_path, files.made_up()[0]), "--out", tmp_path, status=1)
    assert (tmp_path / "consensus.jsonl").read_text() == "mine"


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_lines_versions_up_and_shows_markup_as_text(browser, tmp_path, width):
    text = f"Ada Byron wrote {MARKUP} and {'then some more ' * 9}{'w' * 90} in Oslo"
    oslo, code = (len(text) - 4, len(text), "LOC"), (16, 16 + len(MARKUP), "<b>")
    work = {text: {MARKUP: [(0, 3, "PER"), oslo], "bo": [(0, 9, "PER"), (4, 9, "LOC"), code, oslo]}}
    run("fit", *files.prodigy(tmp_path, work), "--out", tmp_path / "out")
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    page.goto((tmp_path / "out/report.html").as_uri())
    assert page.locator(".text").all_text_contents() == [text] * 3
    assert not page.locator("script, img").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = [row.locator("mark").last.bounding_box() for row in page.locator(".text").all()]
    assert max(box["x"] for box in boxes) - min(box["x"] for box in boxes) < 1
    page.close()
