"""`make html`: the notebooks and docs as a site that needs no Jupyter and no network.

This gathers the pages in one folder, and Sphinx does the rest as `site_config/conf.py` tells it.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

from tools.exercises import ANSWER, tagged, without_answers
from tools.links import ROOT, relink, relinked_notebook

CONFIG = Path(__file__).with_name("site_config")
NOTEBOOKS = {
    path: path.name
    for path in sorted(ROOT.glob("notebooks/*.ipynb"), key=lambda path: path.name.split("_"))
}
DOCS = {ROOT / "README.md": "readme.md", ROOT / "data/README.md": "data.md"}
DOCS |= {path: path.name for path in sorted(ROOT.glob("docs/*.md"))}
PAGES = NOTEBOOKS | DOCS | {CONFIG / "index.md": "index.md"}


def fold(cell: nbformat.NotebookNode, tag: str, what: str) -> None:
    cell.metadata.setdefault("tags", []).append(tag)
    prompts = {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
    cell.metadata.mystnb |= prompts


def is_mostly_prose(cell: nbformat.NotebookNode) -> bool:
    """Whether the cell shows only sentences, and spends most of its source on them."""
    working, _, wording = cell.source.partition("say(")
    only_sentences = all("text/markdown" in output.get("data", {}) for output in cell.outputs)
    return only_sentences and len(wording) > len(working)


def for_reading(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Fold the solutions, their checks, and the code of computed prose."""
    cells, section = [], ""
    for cell in notebook.cells:
        if cell.cell_type != "code":
            section = [section, *re.findall(r"^#+ (.*)", cell.source, re.MULTILINE)][-1]
            cells.append(cell)
            continue
        cell.metadata.mystnb = {"image": {"alt": f"A figure in the section “{section}”"}}
        if tagged(cell, "solution"):
            if ANSWER.sub("", cell.source).strip():  # the task refers to this scaffold
                cells.append(nbformat.v4.new_code_cell(without_answers(cell.source)))
            cell.source = re.sub(r" *### (BEGIN|END) SOLUTION *\n?", "", cell.source)
            fold(cell, "hide-cell", "the solution")
        elif tagged(cell, "check"):
            fold(cell, "hide-cell", "the check")
        elif is_mostly_prose(cell):
            fold(cell, "hide-input", "the code")  # or the reader meets each sentence twice
        cells.append(cell)
    notebook.cells = cells
    return notebook


def contents(caption: str, pages: dict[Path, str]) -> str:
    return (
        f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n\n"
        + "\n".join(pages.values())
        + "\n```\n"
    )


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
            nbformat.write(for_reading(relinked_notebook(source, place)), place(source))
        else:
            place(source).write_text(relink(source.read_text("utf-8"), source, place), "utf-8")
    with (folder / "index.md").open("a", encoding="utf-8") as start:
        start.write(contents("Notebooks", NOTEBOOKS) + contents("Reference", DOCS))


def build(site: Path) -> None:
    """A warning, such as a link to a heading that is gone, is an error once the site is written."""
    with tempfile.TemporaryDirectory() as pages, tempfile.TemporaryDirectory() as cache:
        gather(Path(pages))
        if build_main(["-q", "-W", "-c", str(CONFIG), "-d", cache, pages, str(site)]):
            raise ValueError("Sphinx reported the problems above.")


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]))
    except ValueError as error:
        sys.exit(f"error: {error}")
    print(f"Open {sys.argv[1]}/index.html")
