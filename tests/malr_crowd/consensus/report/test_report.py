"""What the report says, on crowds whose truth is known."""

import html
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from malr_crowd import read_answers
from malr_crowd.consensus.report import confusions, listings
from malr_crowd.consensus.report.findings import Findings
from tests.malr_crowd.consensus.report.crowds import crowd, fitted

ROOT = Path(__file__).parents[4]
GUESSERS = ["w000", "w005", "w010", "w015"]


def text_of(page):
    page = re.sub(r"(?s)<(script|style).*?</\1>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def ratings(top, n_items=200, seed=0):
    """Each of ten raters has a bias and a noise of their own. Returns the answers and the truth."""
    rng = np.random.default_rng(seed)
    truth, table = rng.uniform(0, top, n_items), crowd(n_items, 10, per_item=5)
    who = pd.factorize(table["annotator"])[0]
    error = rng.normal(0, 0.05, 10)[who] + rng.normal(0, np.linspace(0.04, 0.2, 10)[who])
    table["label"] = (truth[table["item"]] + top * error).round().clip(0, top).astype(int)
    return table, truth


@pytest.fixture(scope="module")
def usual():
    return fitted(crowd())


def test_the_three_answers_lead_both_the_summary_and_the_page(usual):
    trust, drop, relabel = usual.summary()[:3]
    assert re.match(r"Can I trust these labels\? (Mostly|In part)", trust)
    stated = [int(share) / 100 for share in re.findall(r"(\d+)%", trust)]
    assert stated == pytest.approx(usual.model.accuracy_range_, abs=0.01)
    assert "no more work" in drop and "4 of 20" in drop
    assert "Keep those answers" in drop and "--drop" not in usual.page()
    assert sorted(re.findall(r"w\d+", drop)) == GUESSERS
    assert f"relabel? {(usual.items['confidence'] < 0.9).sum()} of 300 items" in relabel
    assert f"Made-up answers. {trust} {drop} {relabel}" in text_of(usual.page())


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [
        (crowd(right=0), "No: .* chance"),
        (crowd(per_item=1), "no telling.*too few items"),
        (crowd(20).assign(label=["b"] + ["a"] * 79), "no telling.*nearly all"),
    ],
)
def test_labels_that_cannot_be_trusted(answers, verdict):
    run = fitted(answers)
    assert re.search(verdict, run.summary()[0])
    assert "spot_check.csv" in run.summary()[0] and "cannot be forecast" in run.page()
    assert not re.search(r"\bnan\b", text_of(run.page()))


def test_the_models_warnings_come_first_and_withhold_trust(usual, monkeypatch):
    monkeypatch.setattr(usual.model, "warnings_", ["It is upside down.", "It is late."])
    monkeypatch.setattr(usual.model, "doubts_", ["It is upside down."])
    expected = "upside down. Warning. It is late. To see .* label 100 random .* these labels. Not "
    assert re.search(expected, text_of(usual.page()))


def test_warnings_of_what_the_model_has_dealt_with_do_not_withhold_trust():
    table = crowd(annotators=5, per_item=5, right=0.7, guessers=0)
    one = table[table["annotator"] == "w000"]
    table = pd.concat(
        [table, one.assign(annotator="copy"), one.assign(annotator="stuck", label="class000")]
    )
    copied = fitted(table)
    for run, n_warnings in (copied, 2), (fitted(replace(copied.answers, anonymous=True)), 0):
        assert len(run.model.warnings_) == n_warnings
        assert run.model.doubts_ == [] and "Not until" not in run.summary()[0]


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.9, 0.99, "Mostly"), (0.89, 0.99, "In part"), (0.69, 0.95, "Not yet"), (0.4, 0.69, "No")],
)
def test_the_verdict_goes_by_the_low_end(usual, monkeypatch, low, high, verdict):
    monkeypatch.setattr(usual.model, "accuracy_range_", (low, high))
    assert f"? {verdict}: between {low:.0%} and {high:.0%}" in usual.summary()[0]


def test_a_spot_check_outranks_the_model_and_its_doubts(monkeypatch):
    table = crowd()
    run = fitted(table, gold=pd.Series(["class000", "class001"] * 50))
    monkeypatch.setattr(run.model, "doubts_", ["It hangs on one."])
    assert re.search(r"\? No: .* by your gold", run.summary()[0])
    assert run.model.accuracy_range_[1] < 0.7 < fitted(table).model.accuracy_range_[0]


def test_one_item_that_nobody_checked_is_named_and_leaves_the_verdict_and_the_forecast():
    table = crowd()
    stuck = pd.DataFrame({"item": [*range(60), 999], "annotator": "stuck", "label": "class000"})
    run = fitted(pd.concat([table, stuck]))
    assert run.model.doubts_ == [] and "saw item 999." in run.model.warnings_[0]
    assert "? In part" in run.summary()[0] and "cannot be forecast" not in run.page()


def test_those_with_few_answers_are_told_apart_from_those_to_review():
    light = pd.DataFrame({"item": range(30), "annotator": [f"x{n}" for n in range(30)]})
    run = fitted(pd.concat([crowd(), light.assign(label="class000")]))
    assert (
        "30 gave too few answers to judge" in run.summary()[1] and "Review" not in run.summary()[1]
    )


def test_labels_that_are_all_gold_are_not_judged():
    run = fitted(crowd(20, right=0), gold=pd.Series("class000", range(20)))
    assert "taken from it" in run.summary()[0] and "No label is in doubt" in run.summary()[2]


def test_annotators_without_names_get_no_verdicts(usual):
    run = fitted(replace(usual.answers, anonymous=True))
    assert run.annotators.empty and run.items["label"].notna().all()
    for text in " ".join(run.summary()), text_of(run.page()):
        assert text.count("have no names") == 1 and not re.search(r"w0\d\d|Cohen|--drop", text)
    assert "Fleiss" in text and "Krippendorff" in text


def test_the_matrix_counts_answers_against_the_others_and_leaves_out_guessers(usual):
    given = usual.answers.to_frame().assign(others=usual.model.classes_[usual.model.label_without_])
    given = given[(usual.model.confidence_without_ >= 0.7) & ~given["annotator"].isin(GUESSERS)]
    expected = confusion_matrix(given["others"], given["label"])
    cells = re.findall(r'<td class="s\d+">(\d+)', usual.page())
    shares = 100 * expected / expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(np.array(cells, int), shares.ravel(), atol=0.5)
    np.fill_diagonal(expected, 0)
    k, j = np.unravel_index(expected.argmax(), expected.shape)
    first = f"commonest pairs class00{k} answered as class00{j}: {expected.max()} times"
    assert first in text_of(usual.page())


def test_the_commonest_mistake_of_someone_who_worked_mostly_alone():
    table = crowd(right=0.95, guessers=0)
    truth = table.groupby("item")["label"].agg(lambda labels: labels.mode()[0])
    shared = truth[:30].replace("class000", "class001").reset_index()
    alone = pd.DataFrame({"item": range(300, 900), "label": ["class001", "class002"] * 300})
    run = fitted(pd.concat([table, pd.concat([shared, alone]).assign(annotator="loner")]))
    mistake = run.annotators.set_index("annotator")["commonest_mistake"]["loner"]
    assert mistake == f"class000 as class001 ({(truth[:30] == 'class000').sum()} times)"


def test_a_label_against_its_majority_is_explained():
    table = crowd(annotators=10, per_item=5, right=0.95, guessers=0.4)
    votes = {"w000": "class000", "w001": "class000", "w002": "class001"}
    odd = pd.DataFrame({"item": 300, "annotator": list(votes), "label": list(votes.values())})
    run = fitted(pd.concat([table, odd]))
    accuracy = run.annotators.set_index("annotator")["accuracy"]
    figures = f"{accuracy['w002']:.0%} against {accuracy[['w000', 'w001']].mean():.0%}"
    reasons = listings.why_overruled(Findings(*vars(run).values()), run.items.index)
    assert re.search(rf'"class001".*more accurate.*{re.escape(figures)}', reasons[300])
    assert ((reasons != "") == (run.items["n_agreeing"] < run.answers.votes().max(axis=1))).all()


def test_a_confidence_that_nothing_has_checked_is_left_blank():
    items = fitted(crowd(per_item=1), gold=pd.Series({0: "class000"})).items
    assert items["label"].notna().all() and items["confidence"][0] == 1
    assert items.filter(regex="confidence|^p_")[1:].isna().all(axis=None)


def test_the_classes_keep_their_declared_order(usual):
    order = ["class002", "class000", "class001"]
    run = fitted(usual.answers.with_classes(order))
    assert run.items.filter(like="p_").columns.tolist() == [f"p_{name}" for name in order]
    pd.testing.assert_frame_equal(run.items, usual.items, check_like=True, atol=1e-3)
    pairs = (re.search("commonest pairs.*?times", text_of(r.page()))[0] for r in (run, usual))
    assert next(pairs) == next(pairs)


def test_the_verdict_follows_the_labels_and_not_the_raw_agreement():
    run = fitted(read_answers(ROOT / "tests/samples/hard_crowds/mostly_random.csv"))
    assert Findings(*vars(run).values()).alpha < 0.1
    assert re.search(r"\? (Mostly|In part)", run.summary()[0])


def test_of_a_thousand_classes_the_confused_ones_are_shown():
    counts = np.diag(np.arange(1000))
    counts[3, 998], counts[0, 7], counts[500, 3] = 9, 5, 2
    crowd = confusions.Confusions(counts)
    assert crowd.most_confused(4) == [0, 3, 7, 998]
    assert crowd.most_confused(7) == [0, 3, 7, 500, 997, 998, 999]
    assert list(confusions.Confusions(np.diag([4, 0])).rows([0, 1])) == [0]


def test_the_lists_show_the_tables_figures(usual):
    text = text_of(usual.page())
    for row in usual.annotators.itertuples():
        figures = f"{row.n_answers} {row.accuracy:.0%} {100 * row.low:.0f}–{row.high:.0%}"
        assert f"{row.annotator} {row.advice} {row.reason} {figures}" in text
    worst = usual.items.round(9).nsmallest(1, "confidence").iloc[0]
    assert f"Votes {worst['item']} {worst['label']} {int(100 * worst['confidence'])}%" in text


def test_a_cut_is_stated_with_a_link(usual, monkeypatch):
    n_doubtful = (usual.items["confidence"] < 0.9).sum()
    assert usual.page().count('<td class="item">') == n_doubtful > 5
    monkeypatch.setattr(listings, "MAX_ITEMS", 5)
    monkeypatch.setattr(listings, "MAX_PLAIN_ROWS", 5)
    monkeypatch.setattr(listings, "MAX_ANNOTATOR_BYTES", 2_400)
    page = usual.page()
    assert page.count('<td class="item">') == 5 and 'href="items.csv"' in page
    assert f"for {n_doubtful} items. Only the 5 most doubtful" in text_of(page)
    held = len(json.loads(re.search(r'application/json">(.*?)</script>', page)[1])["ids"])
    assert 5 < held < 20 and f"the first {held} of the 20 annotators" in text_of(page)
    assert "first 5 of the 20" in text_of(page)


def test_no_advice_is_given_that_would_leave_nobody(usual):
    run = replace(usual, annotators=usual.annotators.assign(advice="drop"))
    assert "too few would be left" in run.summary()[1]


def test_names_cannot_steer_a_terminal():
    run = fitted(crowd().replace({"w000": "a\x1b[2J\u202eb\nc"}))
    assert all(line.isprintable() for line in run.summary())
    assert "a\\x1b[2J\\u202eb c" in run.summary()[1]


def test_expected_rating_is_the_mean_under_the_probabilities(usual):
    items = fitted(ratings(4)[0].astype(str).replace({"label": {"4": "10"}})).items
    expected = sum(n * items[f"p_{n}"] for n in (0, 1, 2, 3, 10))
    np.testing.assert_allclose(items["expected_rating"], expected)
    assert "expected_rating" not in usual.items


def test_on_a_fine_scale_the_expected_rating_beats_the_label_and_the_plain_mean():
    table, truth = ratings(100)
    run = fitted(table, gold=pd.Series({0: table["label"][0]}))
    guesses = run.items["expected_rating"], table.groupby("item")["label"].mean(), run.items.label
    errors = [np.mean((guess.to_numpy(float) - truth) ** 2) for guess in guesses]
    assert errors[0] < 0.8 * min(errors[1:])
    assert run.items["expected_rating"][0] == pytest.approx(table["label"][0])
    assert re.search(r"As ratings, mostly .* use expected_rating", run.summary()[0])
    assert "Interval α" in run.page()
    item, spread = re.search(r'"item">(\d+).*?"spread">(\d+)', run.page()).groups()
    assert int(spread) == np.ptp(table.query(f"item == {item}")["label"])


def test_numbers_that_only_name_classes_are_not_taken_for_ratings():
    run = fitted(crowd(classes=[str(n) for n in range(15)]))
    assert "ratings" not in run.summary()[0] and "to 4 of 20" in run.summary()[1]


def test_the_docs_list_every_output_column():
    answers = read_answers(ratings(4)[0])
    run = fitted(answers, gold=pd.Series({0: answers.classes[0]}), texts=["a text"])
    page = (ROOT / "docs/your-labels.md").read_text("utf-8")
    for name, table in ("items.csv", run.items), ("annotators.csv", run.annotators):
        section = page.split(f"\n## {name}\n")[1].split("\n## ")[0]
        first_cells = re.findall(r"(?m)^\| (`.*?`) \|", section)
        columns = dict.fromkeys(re.sub(r"^p_.*", "p_CLASS", column) for column in table)
        assert re.findall(r"`(.*?)`", " ".join(first_cells)) == list(columns)
