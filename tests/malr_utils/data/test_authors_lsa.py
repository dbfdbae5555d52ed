"""On made-up files in the shape of the authors' archive, which we could not get."""

import numpy as np
import pandas as pd
import pytest

from malr_utils.data.turk import load_authors_lsa
from malr_utils.experiments.table3 import table3_rows


def write_archive(root):
    """Sentences in shuffled order, whose first topic tells their class. Three workers are right."""
    rng, folder = np.random.default_rng(0), root / "mturk-datasets" / "sentiment_polarity"
    folder.mkdir(parents=True)
    table = pd.DataFrame(rng.normal(0, 0.1, (60, 4))).add_prefix("TOPIC")
    table.insert(0, "id", rng.permutation(60) + 1)
    table["class"] = rng.choice(["pos", "neg"], 60)
    table["TOPIC0"] += np.where(table["class"] == "pos", 1, -1)
    answers = pd.concat(table[:40].assign(annotator=name) for name in "abc")
    parts = {
        "gold": table[:40],
        "test": table[40:],
        "mturk": answers.sample(frac=1, random_state=0),
    }
    for part, rows in parts.items():
        rows.to_csv(folder / f"polarity_{part}_lsa_topics.csv", index=False)
    return folder


def test_answers_meet_their_sentences_by_id(tmp_path):
    write_archive(tmp_path)
    data = load_authors_lsa(tmp_path)
    assert data.train.shape == (40, 4) and data.test.shape == (20, 4)
    rows = table3_rows("sentiment", "lsa_authors", data)
    assert (rows[["train_acc", "test_acc"]] == 100).all(axis=None)
    assert rows["partial"].all() and rows["paper_test_acc"].isna().all()


@pytest.mark.parametrize(
    ("part", "damage", "cause"),
    [
        ("test", lambda text: text[:-30], "cut short"),
        ("gold", lambda text: text.replace("TOPIC", "x"), "no column 'TOPIC0'"),
        ("gold", lambda text: text.replace(",0.", ",O.", 1), "no number"),
        ("mturk", lambda text: text.replace("annotator", "who"), "no column 'annotator'"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, part, damage, cause):
    path = write_archive(tmp_path) / f"polarity_{part}_lsa_topics.csv"
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=f"{path.name}.*{cause}"):
        load_authors_lsa(tmp_path)


def test_a_folder_without_the_files_is_refused(tmp_path):
    with pytest.raises(ValueError, match="one polarity_gold_lsa_topics.csv, and holds 0"):
        load_authors_lsa(tmp_path)
