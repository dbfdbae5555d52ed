"""The lists to take away, and the page's commands, followed as a user would."""

import html
import io
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from malr_crowd import CrowdClassifier, read_answers
from malr_crowd.commands.main import main
from malr_crowd.consensus.report import Command, Report, to_csv
from tests.malr_crowd.consensus.report.crowds import crowd

MISREAD = Path(__file__).parents[3] / "samples/misread"
GUESSERS = {"w000", "w005", "w010", "w015"}


@pytest.fixture(scope="module")
def table():
    """Items whose names a spreadsheet would run, with accents in their texts."""
    table = crowd(200, per_item=3)
    table["item"] = "@u" + table["item"].astype(str)
    return table.assign(text="café " + table["item"], owner=table["item"] + "@example.org")


@pytest.fixture(scope="module")
def fit(table):
    answers = read_answers(table)
    return CrowdClassifier().fit(None, answers), answers


@pytest.fixture
def out(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("my answers.csv", index=False)
    assert main(["fit", "--budget=150", "my answers.csv", "--out", "out"]) == 0
    return Path("out")


def paste(out, name):
    page = (out / "report.html").read_text("utf-8")
    command = html.unescape(re.search(rf'id="{name}"><code>(.*?)</code>', page)[1])
    assert main(shlex.split(command)[1:]) == 0


def test_the_next_round_spends_the_budget_and_asks_neither_guessers_nor_anyone_twice(table, fit):
    report = Report(*fit, budget=150)
    plan = report.table("next_round.csv")
    assert plan.columns.tolist() == ["item", "n_more", "text", "answered_by", "ask"]
    assert plan["n_more"].sum() == 150 and plan["n_more"].min() >= 1
    dropped = set(report.table("annotators.csv").query("advice == 'drop'")["annotator"])
    assert dropped and dropped <= GUESSERS
    for row in plan.itertuples():
        done, ask = set(row.answered_by.split("; ")), set(row.ask.split("; "))
        assert done == set(table.loc[table["item"] == row.item, "annotator"])
        assert len(ask) > row.n_more and not ask & (done | GUESSERS) and row.item in row.text
    assert re.match(r"Next round: 150 more answers, .* roughly \d+ more", report.summary()[-1])


def test_gold_items_are_on_no_list_and_unanswered_ones_come_first(table):
    answers = read_answers(pd.concat([table, pd.DataFrame({"item": ["new"], "annotator": "w001"})]))
    gold = table.groupby("item")["label"].first()[:150]
    report = Report(CrowdClassifier().fit(None, answers, gold=gold), answers, gold, budget=2000)
    for name in "next_round.csv", "relabel.csv", "spot_check.csv":
        assert not report.table(name)["item"].isin(gold.index).any()
    plan = report.table("next_round.csv")
    assert plan["item"].iloc[0] == "new" and plan["n_more"].sum() == 2000


def test_annotators_without_names_are_not_asked_for(fit):
    answers = replace(fit[1], anonymous=True)
    report = Report(CrowdClassifier().fit(None, answers), answers, budget=5)
    assert report.table("next_round.csv").columns.tolist() == ["item", "n_more", "text"]
    assert "w0" not in "".join(report.files("", "").values())


def test_new_answers_come_back_as_a_second_file(out):
    plan = pd.read_csv(out / "next_round.csv")
    new = plan.assign(annotator=plan["ask"].str.split("; ").str[0], label="class000")
    new.to_csv("answers_2.csv", index=False)
    paste(out, "again")
    before, after = (pd.read_csv(f / "items.csv", index_col="item") for f in (out, out / "next"))
    assert after["n_answers"].equals(before["n_answers"] + before.index.isin(plan["item"]))
    assert "answers_2.csv answers_3.csv" in (out / "next/report.html").read_text("utf-8")


def test_corrections_come_back_as_gold_and_unfilled_rows_do_not(out):
    assert (out / "relabel.csv").read_bytes().startswith(b"\xef\xbb\xbfitem,")
    sheet, items = pd.read_csv(out / "relabel.csv"), pd.read_csv(out / "items.csv")
    assert sheet["confidence"].is_monotonic_increasing and sheet["text"][0].startswith("café")
    assert set(sheet["item"]) == set(items.query("confidence < 0.9")["item"])
    sheet["label"] = pd.Series(["class002"] * 7)
    sheet.to_csv(out / "relabel.csv", index=False, sep=";", encoding="cp1252")
    paste(out, "mend")
    gold = pd.read_csv(out / "checked/items.csv").query("gold")
    assert set(gold["item"]) == set(sheet["item"][:7]) and set(gold["label"]) == {"class002"}


def test_leaving_answers_out_never_raises_the_stated_trust(table, fit, monkeypatch):
    fewer = read_answers(table, drop=sorted(GUESSERS))
    model = CrowdClassifier().fit(None, fewer)
    monkeypatch.setattr(fit[0], "accuracy_range_", (0.4, 0.6))
    assert "40%" not in Report(model, fewer).summary()[0]
    assert "No: between 40% and 60%" in Report(model, fewer, with_everyone=fit[0]).summary()[0]
    monkeypatch.setattr(fit[0], "doubts_", ["It hangs on w000."])
    warning, trust = Report(model, fewer, with_everyone=fit[0]).summary()[:2]
    assert "Before any answers were left out" in warning and "w000" not in warning
    assert "Not until" in trust


def test_someone_who_withdrew_is_not_named_and_stays_out(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.to_csv("a.csv", index=False)
    assert main(["fit", "a.csv", "--drop", "W003", "--budget", "50", "--out", "out"]) == 0
    paste(Path("out"), "mend")
    for file in Path("out").rglob("*.*"):
        assert "w003" not in file.read_text("utf-8").lower()


def fill(path, n, label):
    sheet = pd.read_csv(path, dtype=str)
    sheet.loc[: n - 1, "label"] = sheet["item"].map(label)
    sheet.to_csv(path, index=False)
    return set(sheet["item"][:n])


def test_an_experts_work_adds_up_by_the_pages_commands_alone(capsys, out):
    assert "--gold out/spot_check.csv" in capsys.readouterr().out
    label = pd.read_csv(out / "items.csv", index_col="item")["label"]
    done = fill(out / "spot_check.csv", 100, label)
    paste(out, "mend")
    assert "by your gold" in capsys.readouterr().out
    done |= fill(out / "relabel.csv", 20, label)
    paste(out, "mend")
    done |= fill(out / "checked/relabel.csv", 15, label)
    paste(out / "checked", "mend")
    plan = pd.read_csv(out / "checked_2/next_round.csv")
    plan.assign(annotator="new", label="class000").to_csv("answers_2.csv", index=False)
    paste(out / "checked_2", "again")
    assert set(pd.read_csv(out / "next_3/items.csv").query("gold")["item"]) == done
    page = (out / "next_3/report.html").read_text("utf-8")
    assert f"{len(done)} items, no longer in doubt" in page and "by your gold" in page


def test_relabelling_measures_nothing_and_conflicts_are_refused(out, capsys):
    label = pd.read_csv(out / "items.csv", index_col="item")["label"]
    fill(out / "relabel.csv", 200, label)
    paste(out, "mend")
    assert "by your gold" not in capsys.readouterr().out
    fill(out / "spot_check.csv", 100, lambda item: "class000")
    golds = ["--gold", "out/relabel.csv", "--gold", "out/spot_check.csv"]
    assert main(["fit", "my answers.csv", *golds, "--out", "other"]) == 1
    assert "give different gold labels" in capsys.readouterr().err


def test_the_work_is_spread(fit):
    plan = Report(*fit, budget=200).table("next_round.csv")
    asked = [who for row in plan.itertuples() for who in row.ask.split("; ")[: row.n_more]]
    assert pd.Series(asked).value_counts().max() <= 20


def test_workers_see_the_texts_unchanged_and_their_answers_come_back(tmp_path):
    first = read_answers(MISREAD / "round_tweets.csv")
    files = Report(CrowdClassifier().fit(None, first), first, budget=60).files("", "")
    texts = first.item_data["text"].to_dict()
    tasks = json.loads(files["next_round.json"])
    assert {task["data"]["item"]: task["data"]["text"] for task in tasks} == texts
    batch = pd.read_csv(io.StringIO(files["next_round_turk.csv"]), dtype=str)
    assert files["next_round_turk.csv"].isascii() and not batch["text"].str.match("[-+=@]").any()
    assert batch.map(html.unescape).set_index("item")["text"].to_dict() == texts
    back = batch.add_prefix("Input.").assign(WorkerId="W9", **{"Answer.mood": "calm"})
    back.to_csv(tmp_path / "back.csv", index=False)
    for later in tmp_path / "back.csv", MISREAD / "round_tweets_turk.csv":
        assert read_answers([MISREAD / "round_tweets.csv", later]).per_item.tolist() == [4] * 20


def test_names_that_came_back_as_numbers_are_restored_or_refused(tmp_path):
    first, back = MISREAD / "round_ids.csv", MISREAD / "round_ids_back.json"
    assert read_answers([first, back]).per_item.tolist() == [4] * 20
    pd.read_csv(first, dtype=str).drop(columns="text").to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(ValueError, match=r"may be any of '1.1', '1.10'"):
        read_answers([tmp_path / "a.csv", back])


@pytest.mark.parametrize(
    ("words", "again"),
    [
        ("fit --out o a.csv --text t --force", "fit a.csv answers_2.csv --text t {}"),
        ("fit a.csv --gold a.csv --out=o", "fit a.csv answers_2.csv {}"),
        ("fit --out o -- ./a.csv", "fit {} -- ./a.csv answers_2.csv"),
    ],
)
def test_the_new_file_goes_beside_the_others(words, again):
    command = Command(words.split(), [Path("a.csv")], Path("o"), [Path("a.csv")])
    flags = "--gold a.csv --gold o/spot_check.csv --gold o/relabel.csv --out o/next"
    assert command.with_new_answers() == f"malr {again.format(flags)}"


def test_only_a_table_with_accents_is_marked_for_excel():
    assert to_csv(pd.DataFrame({"item": ["a"]})) == "item\r\na\r\n"
    saved = to_csv(pd.DataFrame({"item": ["é"]})).encode()
    assert saved[:3] == b"\xef\xbb\xbf" and pd.read_csv(io.BytesIO(saved))["item"][0] == "é"
