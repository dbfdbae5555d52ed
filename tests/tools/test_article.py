import re
import shutil

import pytest
from matplotlib.text import Text
from pypdf import PdfReader

from malr_utils import results
from tools.article.__main__ import build
from tools.article.figures import WIDTH, figures
from tools.links import ROOT

SOURCE = "".join(path.read_text("utf-8") for path in (ROOT / "tools/article").glob("*.typ"))


@pytest.fixture
def changed(tmp_path, monkeypatch):
    folder = shutil.copytree(results.results_dir(), tmp_path / "results")
    monkeypatch.setenv("MALR_RESULTS", str(folder))
    return folder


def test_the_article_follows_the_results(tmp_path, changed):
    table = results.load("table3")
    row = (table["features"] == "lsa_recovered") & (table["method"] == "MVhard")
    stored = table.loc[row, "train_acc"].item()
    table.loc[row, "train_acc"] = 75.43
    results.save(table, "table3", changed)
    build(tmp_path / "article.pdf")
    pages = PdfReader(tmp_path / "article.pdf").pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert "75.43" in text and f"{stored:.2f}" not in text
    assert "within 4.25 points" in text  # of the paper's 79.68
    assert "not been peer reviewed" in text
    assert not re.search(r"[-−]0\.0\b|\bnan\b|[a-z]{3}_[a-z]{3}", text)


def test_a_result_that_would_make_the_text_untrue_stops_the_build(tmp_path, changed):
    folds = results.load("crowds_folds")
    folds.loc[folds["method"] == "MVsoft", "test_acc"] -= 5
    results.save(folds, "crowds_folds", changed)
    with pytest.raises(AssertionError, match="no clear lead"):
        build(tmp_path / "article.pdf")


def test_the_text_refers_to_every_figure_and_table():
    labels = re.findall(r"\] <([\w-]+)>", SOURCE)
    assert len(labels) == SOURCE.count("#picture(") + SOURCE.count("#ruled(") > 15
    assert [label for label in labels if not re.search(rf"@{label}\b", SOURCE)] == []


def test_no_figure_is_scaled_or_has_text_under_seven_points():
    for name, figure in figures().items():
        sizes = [text.get_fontsize() for text in figure.findobj(Text) if text.get_text()]
        assert figure.get_figwidth() == WIDTH and min(sizes) >= 7, name


def test_no_figure_cuts_off_a_point_or_an_interval_at_its_side():
    for name, figure in figures().items():
        figure.draw_without_rendering()
        for ax in (ax for ax in figure.axes if ax.axison and ax.has_data()):
            left, right = sorted(ax.get_xlim())
            assert left <= ax.dataLim.xmin and ax.dataLim.xmax <= right, (name, ax.get_title())
