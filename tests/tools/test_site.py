import re
from urllib.parse import unquote

import nbformat
import pytest
from playwright.sync_api import expect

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


def test_no_page_is_wider_than_a_phone(folder, pages, phone):
    for name in pages:
        phone.goto((folder / name).as_uri())
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390, name


def test_equations_read_on_a_dark_phone(folder, phone):
    phone.goto((folder / MODEL).as_uri())
    numbers = phone.locator(".equation > span").all()
    assert {number.inner_text() for number in numbers} == {f"({n})" for n in range(3, 18)}
    assert all(box["x"] + box["width"] <= 390 for box in (n.bounding_box() for n in numbers))
    ink = phone.locator(".equation path").first.evaluate("path => getComputedStyle(path).fill")
    assert min(map(int, re.findall(r"\d+", ink))) > 180


def test_the_menu_figures_solutions_and_search_work_on_a_phone(folder, phone):
    phone.goto((folder / MODEL).as_uri())
    phone.locator(".bd-article img").first.click()
    assert phone.locator("dialog.enlarged img").bounding_box()["width"] > 2 * 390
    phone.keyboard.press("Escape")
    answer = phone.locator(".tag_solution pre").first
    expect(answer).to_be_hidden()
    phone.get_by_text("Show the solution").first.click()
    expect(answer).to_be_visible()
    phone.evaluate("scrollTo({top: 0, behavior: 'instant'})")
    phone.locator(".primary-toggle:visible").click()
    expect(phone.locator("dialog[open]").get_by_text("Glossary")).to_be_visible()
    phone.goto((folder / "search.html").as_uri() + "?q=Skene")
    expect(phone.locator("#search-results")).to_contain_text("The rival", timeout=30_000)
