"""Judging those who mark entities, settling their disputes, and keeping their texts private."""

import html
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from malr_crowd.commands.main import main
from malr_crowd.readers.spans import read_spans
from malr_crowd.sequences import Tagger, find_consensus
from tests.malr_crowd.sequences.test_fit import records, run

SAMPLES = Path(__file__).parents[2] / "samples/misread"


def judged(name):
    return find_consensus(read_spans(sorted((SAMPLES / name).iterdir()))).annotators


def rule(out, winners, status=0):
    """Fill in disputes.csv from the top, and run the page's command."""
    sheet = pd.read_csv(out / "disputes.csv").assign(winner=pd.Series(winners))
    sheet.to_csv(out / "disputes.csv", index=False, sep=";")
    page = (out / "report.html").read_text("utf-8")
    command = html.unescape(re.search('id="mend"><code>(.*?)</code>', page)[1])
    assert main(shlex.split(command)[1:]) == status


def test_marking_more_or_working_alone_earns_nothing():
    assert judged("overmarker")["f1"].tolist() == pytest.approx([2 / 3, 2 / 3])
    assert judged("solo")["precision"].tolist() == [1, 1, 0]


def test_rulings_add_up_and_the_other_disputes_stay(tmp_path):
    run("fit", SAMPLES / "overmarker", "--out", tmp_path / "out")
    out = tmp_path / "out"
    rule(out, ["careful", "Careful ", "none", "consensus"])
    rule(out / "checked", ["careful"])
    last = out / "checked_2"
    n_spans = [len(record["spans"]) for record in records(last / "consensus.jsonl")]
    assert n_spans == [2, 2, 0, 4, 2] + [4] * 25 and len(pd.read_csv(last / "disputes.csv")) == 25
    tokens = [
        [line.split("\t")[0] for line in (f / "consensus.conll").read_text().split("\n")]
        for f in (out, last)
    ]
    assert tokens[0] == tokens[1] and "Settled by you: 5" in (last / "report.html").read_text(
        "utf-8"
    )


def test_an_unknown_winner_is_refused(tmp_path, capsys):
    run("fit", SAMPLES / "overmarker", "--out", tmp_path)
    rule(tmp_path, ["carefull"], status=1)
    assert "'carefull'. Write one of 'consensus', 'none', 'careful'" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["few_docs", "private_words.conll"])
def test_the_tagger_holds_nothing_of_one_document(tmp_path, name):
    run("fit", SAMPLES / name, "--out", tmp_path)
    features = " ".join(Tagger.load(tmp_path).vectorizer.get_feature_names_out())
    assert "word+0=" in features and not re.search("quar|gton|0770|0123", features)
