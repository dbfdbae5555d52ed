"""Feature and gold files, joined to the answers by item."""

import numpy as np
import pandas as pd
import pytest

from malr_crowd.readers import read_answers, read_features, read_gold

ANSWERS = read_answers(pd.DataFrame({"item": ["1", "2", "3"], "a": list("xyx"), "b": list("xyy")}))
VALUES = [[1234.5, -0.25], [2.0, 1.5], [30.0, 1.125]]


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return tmp_path / "file.csv"

    return file


@pytest.mark.parametrize(
    "text",
    [
        "item,f,g\n3,30,1.125\n1,1234.5,-0.25\n2,2,1.5\n",
        "Measurements\n\nID;f;g\n1;1234,5;-0,25\n2;2;1,5\n3;30;1,125\nTotal;1266,5;2,375\n",
        "item;f;g\n1;1.234,5;−0,25\n2;2;1,5\n3;30;1,125\n",
        "item\tf\tg\n1\t1\u00a0234,5\t-0,25\n2\t2\t1,5\n3\t30\t1,125\n",
        'item,f,g\n1,"1,234.5",-2.5E-01\n2,2,1.5\n3,30,1.125\n',
        ",item,f,g\n0,1.0,1234.5,-0.25\n1,2.0,2,1.5\n2,3.0,30,1.125\n2,3.0,30,1.125\n",
        "f,g,key\n1234.5,-0.25,1\n2,1.5,2\n30,1.125,3\n",
        ",0,1\n1,1234.5,-0.25\n2,2,1.5\n3,30,1.125\n",
        "1,1234.5,-0.25\n2,2,1.5\n3,30,1.125\n",
        "1;1234,5;-0,25\n2;2,0;1,5\n3;30,0;1,125\n",
    ],
)
def test_features_as_people_save_them(file, text):
    features = read_features(file(text), ANSWERS)
    assert features.index.tolist() == ["1", "2", "3"]
    np.testing.assert_array_equal(features, VALUES)


def test_unnamed_rows_are_joined_in_order_only_to_unnamed_rows(file):
    numbered = read_answers(file("ann,bo\nx,x\ny,y\nx,y\n"))
    path = file("f,g\n2,0.5\n7,0.25\n1,0.75\n")
    assert read_features(path, numbered)["f"].to_dict() == {1: 2, 2: 7, 3: 1}
    with pytest.raises(ValueError, match="no features.*'3'"):
        read_features(path, ANSWERS)


@pytest.mark.parametrize(
    ("header", "numbers", "expected"),
    [
        ("", [0, 1, 2], [0, 1, 2]),  # pandas
        ("", [1, 2, 3], [0, 1, 2]),  # R
        ("key", [0, 1, 2, 3], [0, 1, 2, 3]),  # one more item, with no answers
        ("index", [2, 0, 1], [1, 2, 0]),
        ("item", [3, 1, 2], [1, 2, 0]),
        ("", [2, 0, 1], "how does"),
        ("key", [2, 0, 1], "how does"),
        ("", [4, 8, 9], "how does"),
        ("id", ["p", "q", "r"], "but the answers do not"),
    ],
)
def test_row_numbers_are_followed_or_asked_about(file, header, numbers, expected):
    numbered = read_answers(file("ann,bo\nx,x\ny,y\nx,y\n"))
    path = file(f"{header},f\n" + "".join(f"{n},{at}.5\n" for at, n in enumerate(numbers)))
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            read_features(path, numbered)
    else:
        features = read_features(path, numbered)
        assert features.columns.tolist() == ["f"] and features.index[:3].tolist() == [1, 2, 3]
        assert (features["f"] - 0.5).tolist() == expected


def test_the_truth_is_left_out_and_its_namesakes_stay(file):
    rows = "".join(f"{n},{n},{n},{n % 2},x,{n}\n" for n in range(1, 6))
    path = file(f"item,gold_price,rating,Target,class,species\n{rows}")
    assert list(read_features(path, ANSWERS, truth=["species"])) == ["gold_price", "rating"]


def test_items_with_no_answers_come_last_and_columns_can_be_ignored(file):
    path = file("id,f,class\n01,9,x\n2,2,y\n3,3,x\n1,1,x\n")
    features = read_features(path, ANSWERS, ignore=["Class"])
    assert list(features["f"].items()) == [("1", 1), ("2", 2), ("3", 3), ("01", 9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,f\n1,0.5\n2,0.7\n", "no features.*'3'"),
        ("item,f\n1,0.5\n2,\n3,1\n", "'f' of item '2' .* blank"),
        ("item,f\n1,0.5\n2,inf\n3,1\n", "'f' of item '2' .* 'inf'"),
        ("item,f\n1,0.5\n2,NaN\n3,1\n", "'f' of item '2' .* 'NaN'"),
        ("item,f,city\n1,1,x\n2,2,y\n3,3,x\n", "'city' of item '1' .* --ignore 'city'"),
        ("item;f\n1;1,500\n2;2\n3;3\n", "decimals or thousands"),
        ("item,f\n1,1\n2,2\n3,3\n3,4\n", "disagree about the items '3'"),
        ("item,f\np,1\nq,2\n", "No column .* names the answers' items"),
        ("item,f\n", "no rows"),
    ],
)
def test_bad_features_name_the_cause(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_features(file(text), ANSWERS)


@pytest.mark.parametrize(
    "text",
    [
        "item,truth\n1,x\n2,\n3,y\n",
        "Label;ID\nX ;1\nY;3.0\nx;1\n",
        "id,f,class\n1,0.5,x\n3,0.1,y\n8,0.2,y\n",
        "1,x\n3,y\n",
        "item,label,suggested,confidence,votes\n1,x,y,0.5,2\n2,,y,0.6,2\n03,y,x,0.7,2\n",
        "photo,mood\n1,x\n3,y\n",
    ],
)
@pytest.mark.parametrize("item", [None, "2"])  # a column number of the answers file
def test_gold_as_people_save_it(file, text, item):
    assert read_gold(file(text), ANSWERS, item=item).to_dict() == {"1": "x", "3": "y"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,truth\n1,z\n", "'z' .* not among the classes 'x', 'y'.* --classes"),
        ("item,truth\n1,x\n1,y\n", "disagree about the items '1'"),
        ("item,p,q\n1,x,y\n", "'p', 'q' .* --gold-label"),
        ("item,truth\n0,x\n1,y\n2,x\n", "runs from 0 to 2.*one off"),
        (",truth\n1,y\n2,x\n", "runs from 1 to 2.*one off"),
        ("item,truth\n1,\n", "no label for any item"),
    ],
)
def test_bad_gold_names_the_cause(file, text, message):
    with pytest.raises(ValueError, match=message):
        read_gold(file(text), ANSWERS)
