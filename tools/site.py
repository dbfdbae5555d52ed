"""`make html`: the notebooks and docs as a site that needs no Jupyter and no network.

This gathers the pages in one folder, and Sphinx does the rest as `site_config/conf.py` tells it.
"""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

from tools import course
from tools.exercises import answered, tagged
from tools.links import ROOT, Place, markdown_in, relink, relinked_notebook

CONFIG = Path(__file__).with_name("site_config")
NOTEBOOKS = {
    path: path.name
    for path in sorted(ROOT.glob("notebooks/*.ipynb"), key=lambda path: path.name.split("_"))
}
DOCS = {ROOT / "README.md": "readme.md", ROOT / "data/README.md": "data.md"}
DOCS |= {path: path.name for path in sorted(ROOT.glob("docs/*.md"))}
DOCS |= {path: path.name.lower() for path in sorted(ROOT.glob("*.md"))}
PAGES = NOTEBOOKS | DOCS | {CONFIG / "index.md": "index.md"}

LINK_NAMED_BY_FILE = re.compile(r"\[`?[\w./-]+\.(?:md|ipynb)`?\](?=\([\w.-]+\.(?:md|ipynb))")
NOTEBOOK_HEADING = re.compile(r"(?<=\.ipynb#)[^)\s]+|(?<=\]\(#)[^)\s]+")
EXPLANATION = "<details><summary>Show the explanation</summary>\n\n{}\n\n</details>"
DOWNLOADS = """<p class="downloads"><a href="downloads/{name}" download>Download this notebook</a>
<a href="downloads/course.zip" download>Download the course (ZIP)</a></p>"""


def fold(cell: nbformat.NotebookNode, tag: str, what: str) -> None:
    cell.metadata.tags = sorted({*cell.metadata.tags, tag})
    prompts = {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
    cell.metadata.mystnb |= prompts


def for_reading(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Fold cells by their tags. A lesson's outputs always show."""
    cells, section = [], ""
    for cell in notebook.cells:
        if tagged(cell, "solution"):
            cells.append(nbformat.v4.new_code_cell(answered(cell.source, "...  # your answer")))
        cells.append(cell)
        if tagged(cell, "explanation"):
            cell.source = EXPLANATION.format(cell.source)
        if cell.cell_type != "code":
            section = [section, *re.findall(r"^#+ (.*)", cell.source, re.MULTILINE)][-1]
            continue
        cell.metadata.mystnb = {"image": {"alt": f"A figure in the section “{section}”"}}
        if tagged(cell, "solution"):
            fold(cell, "hide-cell", "the solution")
        elif tagged(cell, "check"):
            fold(cell, "hide-cell", "the check")
        elif tagged(cell, "hide-input"):
            fold(cell, "hide-input", "the code")
    notebook.cells = cells
    return notebook


def for_sphinx(text: str) -> str:
    """Sphinx gives a link with no text its page's title, and spells anchors in lower case."""
    text = LINK_NAMED_BY_FILE.sub("[]", text)
    return NOTEBOOK_HEADING.sub(lambda heading: re.sub(r"[^\w-]", "", heading[0].lower()), text)


def notebook_page(source: Path, place: Place) -> nbformat.NotebookNode:
    notebook = relinked_notebook(source, place)
    for holder, key in markdown_in(notebook):
        holder[key] = for_sphinx(holder[key])
    title, _, rest = notebook.cells[0].source.partition("\n")
    notebook.cells[0].source = f"{title}\n\n{DOWNLOADS.format(name=source.name)}\n\n{rest}"
    return for_reading(notebook)


def menu(caption: str, entries: Iterable[str]) -> str:
    return f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n" + "\n".join(entries) + "\n```\n"


def title(source: Path) -> str:
    """Without a notebook's number."""
    text = (
        nbformat.read(source, 4).cells[0].source
        if source in NOTEBOOKS
        else source.read_text("utf-8")
    )
    return re.sub(r"^# (\d\w*\. )?", "", text.partition("\n")[0])


def reference_entries() -> Iterator[str]:
    """A page is listed by its title, unless that would repeat a notebook's or the site's."""
    taken = set(map(title, NOTEBOOKS))
    for source, name in DOCS.items():
        if source == ROOT / "README.md":
            yield f"About the project <{name}>"
        else:
            yield f"Manual: {title(source).lower()} <{name}>" if title(source) in taken else name


def gather(folder: Path) -> None:
    """Write the pages side by side, with the other files that they link to."""

    def place(path: Path) -> Path:
        if path in PAGES:
            return folder / PAGES[path]
        copy = folder / "files" / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(path, copy))

    for source in PAGES:
        if source in NOTEBOOKS:
            nbformat.write(notebook_page(source, place), place(source))
        else:
            text = relink(source.read_text("utf-8"), source, place)
            place(source).write_text(for_sphinx(text), "utf-8")
    with (folder / "index.md").open("a", encoding="utf-8") as start:
        start.write(menu("Notebooks", NOTEBOOKS.values()) + menu("Reference", reference_entries()))


def write_downloads(folder: Path) -> None:
    """The students' copies, one by one and as a ZIP file, and the folder for marking."""
    files = course.students_files()
    course.write({name: files[name] for name in map(course.place, NOTEBOOKS)}, folder)
    course.write_zip(files, folder / "course.zip")
    course.write_zip(course.marking_files(), folder / "marking.zip", "marking")


def build(site: Path) -> None:
    """A warning, such as a link to a heading that is gone, is an error once the site is written."""
    with tempfile.TemporaryDirectory() as pages, tempfile.TemporaryDirectory() as cache:
        gather(Path(pages))
        write_downloads(site / "downloads")
        if build_main(["-q", "-W", "-c", str(CONFIG), "-d", cache, pages, str(site)]):
            raise ValueError("Sphinx reported the problems above.")


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]))
    except ValueError as error:
        sys.exit(f"error: {error}")
    print(f"Open {sys.argv[1]}/index.html")
