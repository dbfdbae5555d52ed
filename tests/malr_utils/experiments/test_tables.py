import pandas as pd
import pytest

from malr_utils import results
from malr_utils.data.registry import fetch
from malr_utils.data.turk import load_sentences, load_sentiment
from malr_utils.experiments import paper


@pytest.mark.needs("sentiment")
def test_sentence_ids_agree_with_the_gold_labels_in_the_answers_file():
    given = pd.read_csv(fetch("sentiment/SP.csv"), header=None)
    assert ((load_sentences().loc[given[1], "gold"] == "pos").to_numpy() == given[3]).all()
    data = load_sentiment()
    assert (len(data.train), len(data.test)) == (4999, 5428)


@pytest.mark.needs("sentiment", "music")
def test_table2_matches_the_paper_to_the_digit():
    table = paper.table2(paper.workers()).set_index("statistic")
    for dataset in "sentiment", "music":
        difference = table[dataset].round(2) - table[f"paper_{dataset}"]
        assert difference.pop("answers") == -1
        assert abs(difference.pop("min worker accuracy")) < 0.05  # the paper prints one decimal
        assert (difference.abs() < 1e-9).all()


def test_stored_table3_is_near_the_papers():
    table = results.load("table3").query("features in ['lsa', 'marsyas'] and method != 'Raykar'")
    assert len(table) == 10
    for metric in "train_acc", "test_acc":
        assert (table[metric] - table[f"paper_{metric}"]).abs().max() < 2.5


def test_librosa_is_within_two_points_of_marsyas_on_the_published_clips():
    table = results.load("table3").set_index(["features", "method"]).sort_index()
    ours, theirs = table.loc["librosa"], table.loc["marsyas_same_clips"]
    if set(ours["n_train"] + ours["n_test"]) != {640}:
        pytest.skip("results/ is from other audio than the published 640 clips; see notebook 7")
    cells = ["train_acc", "test_acc", "consensus_acc"]
    assert (ours[cells] - theirs[cells]).abs().max().max() < 2
