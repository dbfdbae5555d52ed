"""The table of answers has one rule for repeated answers, and keeps the order of grades."""

import numpy as np
import pandas as pd
import pytest

from malr_crowd.agreement import table_agreement
from malr_crowd.readers import read_answers
from malr_utils.answers import Answers

GRADES = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)


@pytest.mark.parametrize("said", ["xxxyyx", "yyxxxx"])
def test_the_commonest_of_repeated_answers_counts_at_every_entry_point(said):
    rows = pd.DataFrame({"item": 1, "annotator": list("aaaaab"), "label": list(said)})
    codes = np.zeros(6, int), np.arange(6) // 5, np.array([label == "y" for label in said], int)
    by_hand = Answers(*codes, pd.Index([1]), pd.Index(["a", "b"]), np.array(["x", "y"]))
    for answers in (
        Answers.from_columns(*rows.T.to_numpy()),
        read_answers(rows),
        by_hand.once_each(),
    ):
        assert answers.to_frame().to_numpy().tolist() == [[1, "a", "x"], [1, "b", "x"]]
        assert table_agreement(answers).loc["raw_agreement", "value"] == 1
        assert any("Merged 4 repeated answers" in note for note in answers.notes)


def test_an_annotator_who_ties_with_themselves_gave_no_answer():
    answers = Answers.from_columns([1, 1, 1], list("aab"), list("xyx"))
    assert answers.per_annotator.tolist() == [0, 1] and "Left out 1 tie." in answers.notes[0]


def test_ordered_categories_keep_their_order():
    wide = pd.DataFrame({"a": ["mid", "high", None], "b": ["low", "high", "mid"]}, dtype=GRADES)
    long = wide.melt(ignore_index=False).reset_index()
    for answers in Answers.from_matrix(wide), Answers.from_columns(*(long[c] for c in long)):
        assert answers.ordered and answers.classes.tolist() == ["low", "mid", "high"]
        assert answers.votes().tolist() == [[1, 1, 0], [0, 0, 2], [0, 1, 0]]
        assert answers.with_classes(["none", "low", "mid", "high"]).ordered
        assert not answers.with_classes(["high", "low", "mid"]).ordered
    assert not Answers.from_matrix(wide.astype(object)).ordered


def test_numbers_are_ordered_and_decimals_must_recur_in_a_matrix():
    answers = Answers.from_matrix([[10, 2.2], [2.2, 2.2]])
    assert answers.ordered and answers.classes.tolist() == [2.2, 10]
    with pytest.raises(ValueError, match="continuous"):
        Answers.from_matrix([0.1, 0.7, 0.3])
