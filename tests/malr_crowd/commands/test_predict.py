"""`malr fit`, then `malr predict`, from files to files."""

import errno
import tempfile

import numpy as np
import pandas as pd
import pytest

from malr_crowd import CrowdClassifier, Labeller, read_answers
from malr_crowd.commands import new_items
from malr_crowd.commands.main import main
from malr_crowd.readers import table
from malr_utils.data.turk import load_sentiment

RNG = np.random.default_rng(0)
TRUTH = RNG.choice(["=bad", "good"], 60)
ANSWERS = pd.DataFrame(
    [
        (n, who, truth, f"a {'fine' if truth == 'good' else 'dull'} film")
        for n, truth in enumerate(TRUTH)
        for who in "ab"
    ],
    columns=["item", "annotator", "label", "body"],
)
FEATURES = pd.DataFrame({"item": range(60), "size": 5.0 * (TRUTH == "good") + RNG.random(60)})
FEATURES["Max Age"] = RNG.random(60)
BAD = "'=bad"  # as a spreadsheet must see it


def malr(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")
    ANSWERS.to_csv(answers := folder / "answers.csv", index=False)
    FEATURES.to_csv(features := folder / "features.csv", index=False)
    assert malr("fit", answers, "--text", "body", "--out", folder / "text") == 0
    assert malr("fit", answers, "--features", features, "--out", folder / "numbers") == 0
    return folder


@pytest.fixture
def predict(fits, tmp_path):
    def predict(model, content, *flags, name="new.csv"):
        new, out = tmp_path / name, tmp_path / "labels.csv"
        new.write_bytes(content if isinstance(content, bytes) else content.encode())
        if malr("predict", fits / model, new, "--out", out, *flags) == 0:
            return pd.read_csv(out, dtype={"item": str})

    return predict


@pytest.mark.parametrize(
    ("name", "content", "flags", "items"),
    [
        ("a.csv", "id,body\n007,fine\n=x,dull\n", [], ["007", "'=x"]),
        ("a.csv", "Text;Item ID\nfine, really;p\ndull;q\n", [], ["p", "q"]),
        ("a.csv", "code,body\np,fine\nq,dull\n", [], ["p", "q"]),
        ("a.csv", "truth,body\np,fine\nq,dull\n", [], ["1", "2"]),
        ("a.csv", "body\noh, fine film\na dull film\n", [], ["1", "2"]),
        ("a.csv", 'body\n"fine, so\nfine"\n"dull, so dull"\n', [], ["1", "2"]),
        ("a.csv", "id,say,k\n1,fine,p\n2,dull,q\n", ["--text", "say", "--item", "k"], ["p", "q"]),
        ("a.csv", "p,fine\nq,dull\n", ["--no-header", "--text", "2"], ["p", "q"]),
        ("a.txt", 'so fine, "really\n\nso dull; café\n'.encode("cp1252"), [], ["1", "3"]),
        ("a.txt", "id\tbody\r\np\tfine\r\nq\tdull\r\n".encode("utf-16"), [], ["p", "q"]),
        ("a.jsonl", '{"id": 5, "body": "fine"}\n{"id": 6, "body": "dull"}\n', [], ["5", "6"]),
    ],
)
def test_texts_as_people_save_them(predict, name, content, flags, items):
    labels = predict("text", content, *flags, name=name)
    assert labels.columns.tolist() == ["item", "label", "confidence", "p_=bad", "p_good", "reason"]
    assert labels["item"].tolist() == items and labels["label"].tolist() == ["good", BAD]


def test_a_blank_text_in_a_file_of_texts_alone_keeps_its_row(predict):
    labels = predict("text", 'body\nfine\n""\ndull\n\n')
    assert labels["reason"].fillna("").tolist() == ["", "blank text", ""]


def test_the_command_gives_what_the_object_in_memory_gives(predict):
    in_memory = Labeller().fit(FEATURES.set_index("item"), read_answers(ANSWERS))
    expected = in_memory.predict_proba(FEATURES)
    respelt = FEATURES[["Max Age", "item", "size"]].rename(columns={"Max Age": "max_age"})
    for content in FEATURES.to_csv(index=False), respelt.to_csv(sep=";", decimal=","):
        labels = predict("numbers", content)
        assert labels["item"].tolist() == [str(n) for n in range(60)]
        np.testing.assert_allclose(labels.filter(like="p_"), expected, atol=1e-4)


def test_chunks_change_nothing(predict, monkeypatch, capsys, tmp_path):
    texts = "id,body\n" + "".join(
        f"{'é' * (n > 15)}{n},{['fine', 'dull', ''][n % 3]}\n" for n in range(41)
    )
    rows = [f"{n};{n % 7};0,{n}\n" for n in range(40)]
    numbers = "".join(["item;size;Max Age\n", *rows, "40;1,500;1\n"])
    whole = predict("text", texts), predict("numbers", numbers)
    capsys.readouterr()
    sizes, label = [], Labeller.label
    monkeypatch.setattr(Labeller, "label", lambda self, X: sizes.append(len(X)) or label(self, X))
    monkeypatch.setattr(new_items, "BATCH", 10)
    monkeypatch.setattr(table, "SMALL_FILE", 0)
    pd.testing.assert_frame_equal(predict("text", texts), whole[0])
    assert (tmp_path / "labels.csv").read_text("utf-8").rfind("\ufeff") == 0  # for Excel
    pd.testing.assert_frame_equal(predict("numbers", numbers), whole[1])
    assert max(sizes) == 10 and "Left 13 items unlabelled" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "content", "flags", "message"),
    [
        ("text", "item,size\n1,2\n", [], "column called 'body'"),
        ("text", "id,body\n", [], "has no items"),
        ("text", "", [], "is empty"),
        ("text", 'body\n"fine\ndull\n', [], "quotation mark"),
        ("text", "id,body\n1,fine\n", ["--item", "key"], "'key'"),
        ("text", "id,body\n1,fine\n", ["--embed", "other"], "without an encoder"),
        ("numbers", "item,size\n1,2\n", [], "features: 'Max Age'"),
        ("numbers", "item,size,Max Age\np,2,\n", [], "'Max Age' of item 'p'"),
        ("numbers", "item,size,Max Age\np,1_0,1\n", [], "'1_0', not a number"),
        ("numbers", "item,body\n1,fine\n", ["--text", "body"], "fitted on --features"),
        ("absent", "id,body\n1,fine\n", [], "no saved model"),
        ("answers.csv", "id,body\n1,fine\n", [], "is not a saved model"),
    ],
)
def test_bad_input_gives_one_message_and_leaves_earlier_output(
    predict, tmp_path, capsys, model, content, flags, message
):
    (tmp_path / "labels.csv").write_text("earlier")
    assert predict(model, content, *flags, "--force") is None
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1 and "--ignore" not in error
    assert (tmp_path / "labels.csv").read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2


def test_an_unwritable_folder_is_found_before_fitting(fits, tmp_path, monkeypatch, capsys):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")  # root may write whatever the mode

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.delattr(CrowdClassifier, "fit")
    assert malr("fit", fits / "answers.csv", "--out", tmp_path / "a" / "b") == 1
    assert f"Cannot write in {tmp_path}: Read-only" in capsys.readouterr().err


@pytest.mark.needs("sentiment")
def test_from_the_sentiment_answers_to_the_test_sentences(tmp_path):
    data = load_sentiment()
    answers = data.answers.to_frame().join(data.train["text"], on="item")
    answers.to_csv(tmp_path / "answers.csv", index=False)
    data.test["text"].rename_axis("item").to_csv(tmp_path / "new.csv")
    assert malr("fit", tmp_path / "answers.csv", "--text", "text", "--out", tmp_path) == 0
    assert malr("predict", tmp_path, tmp_path / "new.csv", "--out", tmp_path / "labels.csv") == 0
    labels = pd.read_csv(tmp_path / "labels.csv", index_col="item")
    accuracy = (labels["label"] == data.test_gold).mean()
    assert accuracy >= 0.765
    assert labels["confidence"].mean() == pytest.approx(accuracy, abs=0.04)
    assert Labeller.load(tmp_path).unseen_accuracy_ == pytest.approx(accuracy, abs=0.04)


def test_csv_is_not_written_under_another_formats_name(fits, tmp_path, capsys):
    out = tmp_path / "labels.xlsx"
    assert malr("predict", fits / "numbers", fits / "features.csv", "--out", out) == 1
    assert "is CSV" in capsys.readouterr().err and not out.exists()


def test_the_report_gives_the_classifiers_accuracy_with_its_caveats(fits):
    page = (fits / "text/report.html").read_text(encoding="utf-8")
    assert "about 99% of new items" in page and "58 of the 60 texts repeat" in page
