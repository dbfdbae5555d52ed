"""With no option set, fitting and predicting lose no file, leak no text and guess no join."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from malr_crowd import Labeller
from malr_crowd.commands.main import main
from malr_utils import MALR

DEFAULTS = Path(__file__).parents[2] / "samples" / "defaults"
TEXTS = [f"the film was {'dull' if n % 10 == 0 else 'fine'} on day {n}" for n in range(40)]
ANSWERS = pd.DataFrame(
    [
        (f"@u{n}", who, "bad" if "dull" in t else "good", t)
        for n, t in enumerate(TEXTS)
        for who in "ab"
    ],
    columns=["item", "annotator", "label", "text"],
)
FIT = "fit answers.csv --text text --out out"


@pytest.fixture(autouse=True)
def in_a_folder_with_answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ANSWERS.to_csv("answers.csv", index=False)
    Path("new.csv").write_text("item,text\na,so dull\nb,\nc,你好!\nd,qzx\n", encoding="utf-8")


def malr(command, *paths):
    return main([*command.split(), *map(str, paths)])


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(command, capsys):
    """The message, after checking that no work was done and no file changed."""
    before, _ = files(), capsys.readouterr()
    assert malr(command) == 1 and files() == before
    said = capsys.readouterr()
    assert said.out == ""
    return said.err


def test_the_user_s_own_items_csv_stays(capsys):
    Path("items.csv").write_text("item,label,confidence,n_answers\nmine,x,1,1\n")
    assert "'items.csv'" in refused("fit answers.csv --out .", capsys)
    assert malr("fit answers.csv --out . --force") == 0
    assert len(pd.read_csv("items.csv")) == 40


def test_our_output_is_replaced_until_the_user_corrects_it(capsys):
    assert malr(FIT) == 0 and malr(FIT) == 0
    pd.read_csv("out/items.csv").assign(label="bad").to_csv("out/items.csv", index=False)
    assert "--force" in refused(FIT, capsys)
    assert "is an input" in refused(f"{FIT} --gold out/items.csv --force", capsys)


def test_an_old_plan_goes_unless_it_was_filled_in():
    plan, fit = Path("out/next_round.csv"), "fit answers.csv --out out"
    assert malr(f"{fit} --budget 5") == 0 and plan.exists()
    assert malr(f"{fit} --drop b") == 0 and not plan.exists()
    assert malr(f"{fit} --budget 5") == 0
    plan.write_text("new answers")
    assert malr(fit) == 0 and plan.read_text() == "new answers"


def test_a_file_that_is_edited_during_the_fit_stays(monkeypatch):
    assert malr(FIT) == 0
    fit = Labeller.fit

    def edit_and_fit(*arguments, **options):
        Path("out/items.csv").write_text("mine")
        return fit(*arguments, **options)

    monkeypatch.setattr(Labeller, "fit", edit_and_fit)
    assert malr(FIT) == 1 and Path("out/items.csv").read_text() == "mine"


def test_predict_replaces_only_its_own_output(capsys):
    assert malr(FIT) == 0
    for out in "answers.csv", "out/items.csv", "new.csv --force", "out/malr_model.npz --force":
        assert "would be overwritten" in refused(f"predict out new.csv --out {out}", capsys)
    Path("labels.csv").touch()  # as mktemp leaves it
    for out in "labels.csv", "labels.csv", "answers.csv --force":
        assert malr(f"predict out new.csv --out {out}") == 0


def test_a_fit_without_features_deletes_no_model(capsys):
    assert malr(FIT) == 0
    assert "would be deleted" in refused("fit answers.csv --out out", capsys)
    assert malr("fit answers.csv --out out --force") == 0
    assert "Fit again with --text" in refused("predict out new.csv --out labels.csv", capsys)


def test_a_replaced_file_keeps_its_permissions():
    commands = FIT, "predict out new.csv --out labels.csv"
    assert [malr(command) for command in commands] == [0, 0]
    private = [*Path("out").iterdir(), Path("labels.csv")]
    for path in private:
        path.chmod(0o600)
    assert [malr(command) for command in commands] == [0, 0]
    assert {path.stat().st_mode & 0o777 for path in private} == {0o600}


def test_saving_a_model_replaces_no_other_file():
    with pytest.raises(ValueError, match="not a saved model"):
        Labeller().fit(TEXTS, ANSWERS["label"][::2].tolist()).save("answers.csv")


def test_a_pipeline_refuses_answers_in_another_order():
    X, truth = load_iris(return_X_y=True, as_frame=True)
    X.index = [f"p{n}" for n in range(150)]
    Y = pd.DataFrame(dict.fromkeys("abc", truth.to_numpy()), X.index)
    pipeline = make_pipeline(StandardScaler(), MALR())
    with pytest.raises(ValueError, match="y.loc"):
        pipeline.fit(X, Y.sort_index())
    pipeline.fit(X, Y.sort_index().loc[X.index].to_numpy())
    assert (pipeline.predict(X) == truth).mean() > 0.9


def test_gold_with_pandas_index_is_never_a_row_off(capsys):
    answers, gold = DEFAULTS / "unnamed_rows.csv", pd.read_csv(DEFAULTS / "unnamed_rows_gold.csv")
    assert malr("fit --out out", answers, "--gold", DEFAULTS / "unnamed_rows_gold.csv") == 1
    assert "column 'index'" in capsys.readouterr().err
    gold.set_axis(["index", "gold"], axis=1).to_csv("gold.csv", index=False)
    assert malr("fit --out out --gold gold.csv", answers) == 0
    labels, votes = pd.read_csv("out/items.csv")["label"], pd.read_csv(answers).mode(axis=1)[0]
    assert labels[gold.iloc[:, 0]].tolist() == gold["gold"].tolist()
    assert (labels == votes).mean() > 0.85


@pytest.mark.parametrize("name", ["gold", "label", "true_class"])
def test_the_truth_is_no_feature(name):
    features = pd.read_csv(DEFAULTS / "truth_in_features.csv").rename(columns={"gold": name})
    features.to_csv("features.csv", index=False)
    answers = DEFAULTS / "truth_in_features_answers.csv"
    assert malr("fit --features features.csv --out out", answers) == 0
    labeller = Labeller.load("out")
    assert labeller.unseen_accuracy_ < 0.65 and labeller.inputs_.names == ["x1", "x2"]


def test_a_text_that_says_nothing_gets_no_label(capsys):
    assert malr(FIT) == 0 and malr("predict out new.csv --out labels.csv") == 0
    labels = pd.read_csv("labels.csv", index_col="item")
    assert labels["label"]["a"] == "bad"
    assert labels.drop(index="a").filter(regex="label|confidence|p_").isna().all(axis=None)
    assert labels["reason"][1:].tolist() == ["blank text", "no known term", "no known term"]
    assert "2 no known term, 1 blank text" in capsys.readouterr().out


def test_fit_gives_no_label_to_an_item_with_neither_answers_nor_text():
    rows = [("blank", "a", None, None), ("new", "a", None, "dull"), ("known", "a", None, None)]
    pd.concat([ANSWERS, pd.DataFrame(rows, columns=ANSWERS.columns)]).to_csv("a.csv", index=False)
    Path("gold.csv").write_text("item,gold\nknown,bad\n")
    assert malr("fit a.csv --text text --gold gold.csv --out out") == 0
    labels = pd.read_csv("out/items.csv", index_col="item")["label"].fillna("")
    assert labels[["blank", "new", "known"]].tolist() == ["", "bad", "bad"]


def test_a_code_for_a_missing_measurement_gets_no_label():
    size = np.where(ANSWERS["label"][::2] == "bad", 300, 1500) + np.arange(40)
    pd.DataFrame({"item": ANSWERS["item"][::2], "size": size}).to_csv("sizes.csv", index=False)
    Path("new.csv").write_text("item,size\na,-999\nb,9999\nc,1e6\nd,100\ne,999\nf,2500\n")
    assert malr("fit answers.csv --features sizes.csv --out out") == 0
    assert malr("predict out new.csv --out labels.csv") == 0
    labels = pd.read_csv("labels.csv")
    assert labels["label"].isna().tolist() == [True] * 3 + [False] * 3
    assert "size is -999, and ran from 300 to 1539" in labels["reason"][0]


@pytest.mark.parametrize("n_copies", [1, 2, 6])
def test_a_saved_model_holds_no_one_s_number_or_name(n_copies):
    answers = ANSWERS.copy()
    answers.loc[2 : 2 * n_copies + 1, "text"] = "fine, ring 07700900123 Zbigniew jq@example.org"
    answers.to_csv("answers.csv", index=False)
    assert malr(FIT) == 0
    saved = zipfile.ZipFile("out/malr_model.npz").read("model.json").decode().lower()
    assert '"dull"' in saved
    assert not [part for part in ("0770", "0123", "zbi", "niew", "jq", "example") if part in saved]


def test_our_own_table_comes_back_as_gold_after_a_spreadsheet():
    Path("gold.csv").write_text("item,gold\n@u5,good\n")
    assert malr("fit answers.csv --gold gold.csv --out out") == 0
    items = pd.read_csv("out/items.csv")[:3].assign(label="bad")
    assert items["item"][0] == "'@u0"
    items.loc[1, "item"] = "@u1"  # some spreadsheets drop the mark
    items.to_csv("checked.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    assert malr("fit answers.csv --gold checked.csv --out out") == 0
    assert pd.read_csv("out/items.csv").query("gold")["label"].tolist() == ["bad"] * 3
