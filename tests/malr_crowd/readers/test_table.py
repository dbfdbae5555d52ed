"""Tables in chunks, and the limits on their size."""

import pandas as pd
import pytest
from openpyxl import Workbook

from malr_crowd.readers import read_answers, read_chunks, table

TEXTS = [f'Crème {n}; "so", so\nand on' for n in range(25)]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("small", [0, 10**6], ids=["streamed", "whole"])
def test_chunks_join_up_to_the_table(tmp_path, monkeypatch, separator, encoding, small):
    monkeypatch.setattr(table, "SMALL_FILE", small)
    written = pd.DataFrame({"id": [f"{n:03}" for n in range(25)], "text": TEXTS})
    text = "New reviews\r\n\r\n" + written.to_csv(sep=separator, index=False) + "\r\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    chunks = list(read_chunks(tmp_path / "a.csv", rows=10))
    assert [len(chunk) for chunk in chunks] == [10, 10, 5]
    assert pd.concat(chunks).to_dict("list") == written.to_dict("list")
    assert pd.concat(chunks).index.tolist() == list(range(4, 29))


def test_commas_in_a_lone_column_of_texts_separate_nothing(tmp_path):
    (tmp_path / "a.csv").write_text('text\nfine, I guess\nso bad\n"a ""quote"", too"\n')
    (chunk,) = read_chunks(tmp_path / "a.csv")
    assert chunk["text"].tolist() == ["fine, I guess", "so bad", 'a "quote", too']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("," * 1_000_000, "1,000,001 columns; the limit is 50,000"),
        ("a," * 40_000 + "\n1" * 6_000, "40,001 columns, but most rows have few"),
    ],
    ids=["columns", "cells"],
)
def test_limits_on_text_files(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_answers(tmp_path / "a.csv")


def test_a_stray_cell_in_a_workbook_is_named(tmp_path):
    book = Workbook()
    for row in ["item", "ann", "bo"], [1, "x", "y"], [2, "y", "y"]:
        book.active.append(row)
    book.active["XFD50000"] = "oops"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="row 50,000 and column 16,384, .* 30,000,000 cells"):
        read_answers(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('1\t"cat\n2\tdog\n3\ta 5"\n', ['"cat', "dog", 'a 5"']),
        ('1\t"cat\nand dog"\n2\t"a\tb\nc"\n', ["cat\nand dog", "a\tb\nc"]),
    ],
    ids=["stray quotes", "real quoting"],
)
def test_two_stray_quotes_between_tabs_swallow_no_rows(tmp_path, content, texts):
    (tmp_path / "a.tsv").write_text("id\ttext\n" + content)
    (chunk,) = read_chunks(tmp_path / "a.tsv")
    assert chunk["text"].tolist() == texts
