import re
from urllib.parse import unquote
from zipfile import ZipFile

import nbformat
import pytest
from playwright.sync_api import expect

from malr_utils import results
from tools import site
from tools.exercises import exercises

MODEL = "04_the_model.html"
pytestmark = [  # from Sphinx's extensions
    pytest.mark.filterwarnings("ignore::PendingDeprecationWarning"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    site.build(folder)
    return folder


@pytest.fixture(scope="module")
def pages(folder):
    names = [re.sub(r"\.\w+$", ".html", name) for name in site.PAGES.values()]
    return {name: (folder / name).read_text("utf-8") for name in names}


@pytest.fixture(scope="module")
def phone(browser):
    return browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")


def test_every_page_is_in_the_menu_and_every_link_is_alive(folder, pages):
    for name, page in pages.items():
        assert name == "index.html" or f'href="{name}"' in pages["index.html"]
        for link in re.findall(r'(?:href|src)="(?!\w+:)([^"#?]+)', page):
            assert (folder / unquote(link)).is_file(), f"{name} links to {link}"


def test_nothing_is_fetched_and_no_formula_is_left_raw(pages):
    for name, page in pages.items():
        assert not re.search(r'<(script|link|img)[^>]*(src|href)="(https?:)?//', page), name
        text = re.sub(r"<(pre|code|script)\b.*?</\1>|<[^>]*>", "", page, flags=re.DOTALL)
        assert not re.search(r"\$\$|\$\w\$|\\[a-z]{2,}", text), name


def test_no_bracket_has_grown_out_of_hand(pages):
    """ziamath does that to `\\left( \\right)` around a product: write `\\Big( \\Big)` there."""
    heights = re.findall(r'<svg role="img"[^>]* height="([\d.]+)"', "".join(pages.values()))
    assert len(heights) > 100 and max(map(float, heights)) < 150


def test_no_table_shows_nan_or_a_count_with_decimals(pages):
    for name, page in pages.items():
        assert not re.findall(r"<t[dh][^>]*>\s*(NaN|nan|&lt;NA&gt;|\d{4,}\.0+)\s*<", page), name


def test_every_solution_is_folded(pages):
    for path in site.NOTEBOOKS:
        count = len(exercises(nbformat.read(path, as_version=4)))
        assert pages[f"{path.stem}.html"].count("Show the solution") >= count


def test_every_stored_output_of_a_lesson_is_in_view_on_its_page(folder, phone):
    for path in site.NOTEBOOKS:
        phone.goto((folder / f"{path.stem}.html").as_uri())
        words = set(re.findall(r"\w+", phone.locator(".bd-article").inner_text()))
        notebook = nbformat.read(path, as_version=4)
        folded = {cell.id for exercise in exercises(notebook) for cell in exercise.cells}
        lesson = [cell for cell in notebook.cells if cell.id not in folded]
        outputs = [output for cell in lesson for output in cell.get("outputs", [])]
        shown = [output.get("data") or {"text/plain": output.text} for output in outputs]
        pictures = phone.locator(".cell_output img:visible").count()
        assert pictures == sum("image/png" in each for each in shown), path.name
        for each in (each for each in shown if "image/png" not in each):
            text = each.get("text/markdown") or each.get("text/html") or each["text/plain"]
            text = re.sub(
                r"<style.*?</style>|</?\w[^>]*>|\]\(.*?\)|\$.*?\$|&\w+;", " ", text, flags=re.S
            )
            assert set(re.findall(r"\w+", text)) <= words, path.name


def test_a_computed_sentence_shows_without_its_source(folder, phone):
    phone.goto((folder / MODEL).as_uri())
    text = phone.locator(".bd-article").inner_text()
    assert "The majority is right on" in text and "model = MALR().fit(pets" in text
    assert "say(" not in text and "import numpy" not in text


def test_no_link_is_named_by_a_file_and_the_menu_repeats_no_title(pages):
    for name, page in pages.items():
        assert not re.findall(r">[\w./-]+\.(?:md|ipynb)(?:</\w+>)*</a>", page), name
    entries = re.findall(r'toctree-l1"><a [^>]*>(?:\d\w*\. )?([^<]*)', pages["index.html"])
    assert len(set(entries)) == len(entries) == len(pages) - 1


def test_each_notebook_and_the_course_can_be_downloaded(folder, pages):
    with ZipFile(folder / "downloads/course.zip") as zipped:
        for path in site.NOTEBOOKS:
            link = f"downloads/{path.name}"
            assert f'href="{link}"' in pages[f"{path.stem}.html"]
            assert (folder / link).read_bytes() == zipped.read(f"course/{path.name}")
    with ZipFile(folder / "downloads/marking.zip") as zipped:
        assert "marking/nbgrader_config.py" in zipped.namelist()
    assert 'href="downloads/marking.zip"' in pages["index.html"]


CUT_OFF = """(boxes) => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
  return [...document.querySelectorAll(boxes)]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.innerText.slice(0, 120));
}"""
TABLES = ".text_html, .pst-scrollable-table-container"


def test_pages_printed_output_and_comparisons_with_the_paper_fit_a_phone(folder, pages, phone):
    for name in pages:
        phone.goto((folder / name).as_uri())
        assert not phone.evaluate(CUT_OFF, "html, .cell_output pre"), name
        assert not [top for top in phone.evaluate(CUT_OFF, TABLES) if "ours\tpaper" in top], name


def test_every_table_fits_a_laptop(folder, pages, browser):
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        for name in pages:
            page.goto((folder / name).as_uri())
            assert not page.evaluate(CUT_OFF, TABLES), name


def test_equations_read_on_a_dark_phone(folder, phone):
    phone.goto((folder / MODEL).as_uri())
    numbers = phone.locator(".equation > span").all()
    assert {number.inner_text() for number in numbers} == {f"({n})" for n in range(3, 18)}
    assert all(box["x"] + box["width"] <= 390 for box in (n.bounding_box() for n in numbers))
    ink = phone.locator(".equation path").first.evaluate("path => getComputedStyle(path).fill")
    assert min(map(int, re.findall(r"\d+", ink))) > 180


def test_the_menu_figures_solutions_and_contents_work_on_a_phone(folder, phone):
    phone.goto((folder / MODEL).as_uri())
    phone.locator(".bd-article img").first.click()
    assert phone.locator("dialog.enlarged img").bounding_box()["width"] > 2 * 390
    phone.locator("dialog.enlarged").evaluate("box => box.scrollTo(400, 400)")
    expect(phone.get_by_role("button", name="Close")).to_be_in_viewport(ratio=1)
    phone.get_by_role("button", name="Close").click()
    answer = phone.locator(".tag_solution pre").first
    expect(answer).to_be_hidden()
    phone.get_by_text("Show the solution").first.click()
    expect(answer).to_be_visible()
    phone.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    phone.locator(".primary-toggle:visible").click()
    expect(phone.locator("dialog[open]").get_by_text("Glossary")).to_be_visible()
    phone.keyboard.press("Escape")
    phone.locator(".secondary-toggle:visible").click()
    phone.locator("dialog[open]").get_by_text("Where MA-LR fails").click()
    expect(phone.locator("dialog[open]")).to_have_count(0)
    expect(phone.locator("#where-ma-lr-fails h2")).to_be_in_viewport()


@pytest.mark.parametrize(
    ("query", "link"),
    [
        ("Figure 3", "05_simulated_annotators.html#figure-3-label-flips"),
        ("fig. 4", "05_simulated_annotators.html#figure-4-model-noise"),
        ("Table 2", "06_turk_workers.html#table-2"),
        ("Table 3", "07_table3.html"),
        ("dawid skene", "04b_the_rival.html#step-2-dawid-and-skene"),
    ],
)
def test_the_search_minds_numbers_and_shows_excerpts(folder, phone, query, link):
    phone.goto((folder / "search.html").as_uri() + f"?q={query}")
    assert phone.locator("#search-results a").first.get_attribute("href").startswith(link)
    marked = phone.locator("#search-results mark").all_inner_texts()
    assert marked and all(not query[-1].isdigit() or text[-1] == query[-1] for text in marked)


def test_the_search_finds_a_citation_and_shows_no_latex(folder, phone):
    phone.goto((folder / "search.html").as_uri() + "?q=Raykar 2010")
    assert phone.locator("#search-results a[href^=references]").count() == 1
    assert not re.search(
        r"\\[a-z]{2,}",
        phone.evaluate("PASSAGES.filter(p => /^\\d/.test(p.link)).map(p => p.text).join()"),
    )


def test_verdicts_stand_out_and_a_dark_page_prints_light(folder, phone):
    phone.goto((folder / "00_overview.html").as_uri())
    assert phone.locator("td[data-verdict]").count() >= len(results.load("claims"))
    phone.evaluate(
        "addEventListener('beforeprint', () => ink = getComputedStyle(document.body).color)"
    )
    phone.pdf()
    assert max(map(int, re.findall(r"\d+", phone.evaluate("ink")))) < 80
    expect(phone.locator("html")).to_have_attribute("data-theme", "dark")
