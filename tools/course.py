"""`make course`: a folder to hand to students, with the notebooks but not their solutions."""

import shutil
import sys
from pathlib import Path

import nbformat

from tools.exercises import exercises, without_answers
from tools.links import ROOT, relink, relinked_notebook

PROJECT = "project"  # not at the top, where Python would prefer it to an installed package
FOLDERS = ["malr_utils", "malr_crowd", "docs"]
FILES = ["README.md", "LICENSE", "CITATION.cff", "pyproject.toml", "data/README.md"]
START = f"""# Learning from multiple annotators: the course

In this folder, run either

```sh
conda env create && conda activate malr && jupyter lab
```

or, with Python 3.11 to 3.14,

```sh
python3 -m venv .venv && . .venv/bin/activate
pip install "./{PROJECT}[notebooks]" && jupyter lab
```

Open [the overview](00_overview.ipynb), or go straight to [the model](04_the_model.ipynb).

The exercises are at the end of a notebook. Run the cells above them first. Then replace
`...  # Your answer here` with your answer, and run the check below it: if it is silent, you are
right. Until you answer, it fails, often with a `NameError` for the name that you are asked to set.
"""


def place(path: Path) -> Path:
    """Where a file goes. The notebooks are at the top, and find `results/` beside them."""
    relative = path.relative_to(ROOT)
    if relative.parts[0] == "notebooks":
        return relative.relative_to("notebooks")
    return relative if relative.parts[0] == "results" else PROJECT / relative


def student_copy(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Remove the answers, and all that running them left behind."""
    for exercise in exercises(notebook):
        for cell in exercise.cells:
            cell.source = without_answers(cell.source)
            cell.outputs, cell.execution_count = [], None
            cell.metadata = {"tags": cell.metadata.get("tags", [])}
    notebook.metadata.pop("widgets", None)
    return notebook


def build(course: Path) -> None:
    """Write the course. Other files in the folder, such as a student's own, are left alone."""
    if course.resolve() in (ROOT, ROOT / "notebooks"):
        raise ValueError(f"The copies would overwrite the originals in {course}.")
    waiting = {*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("results/*.*")}
    waiting |= {ROOT / name for name in FILES}
    waiting |= {path for name in FOLDERS for path in (ROOT / name).rglob("*")}
    done = set()

    def place_linked(path: Path) -> Path:
        waiting.add(path)
        return place(path)

    while waiting - done:
        done.add(source := min(waiting - done))
        target = course / place(source)
        if "__pycache__" in source.parts or ".ipynb_checkpoints" in source.parts:
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".ipynb":
            nbformat.write(student_copy(relinked_notebook(source, place_linked)), target)
        elif source.suffix == ".md":
            target.write_text(relink(source.read_text("utf-8"), source, place_linked), "utf-8")
        elif source.is_file():
            shutil.copy(source, target)
    environment = (ROOT / "environment.yml").read_text("utf-8").replace("-e .", f"./{PROJECT}")
    (course / "environment.yml").write_text(environment, "utf-8")
    (course / "README.md").write_text(START, "utf-8")


if __name__ == "__main__":
    try:
        build(Path(sys.argv[1]))
    except ValueError as error:
        sys.exit(f"error: {error}")
    print(f"The students' copies are in {sys.argv[1]}. Its README.md says how to run them.")
