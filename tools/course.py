"""`make course`: a folder to hand to students, and one in which nbgrader marks their work."""

import argparse
import re
import sys
import tomllib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat

from tools.exercises import exercises, for_nbgrader, for_students, tagged
from tools.links import ROOT, relink, relinked_notebook

CONFIG = Path(__file__).with_name("course_config")
PROJECT = "project"  # not at the top, where Python would prefer it to an installed package
FILES = ["README.md", "LICENSE", "CITATION.cff", "pyproject.toml", "data/README.md"]
NEEDS_REPOSITORY = re.compile(r"(^|`)(make \w|python -m (tools|benchmarks|pytest))", re.MULTILINE)
REPOSITORY_NOTE = (
    "> This page comes from the project's repository. Commands that use `make`, `tools` or "
    "`benchmarks` run there, and not in the course's folder.\n\n"
)

Files = dict[Path, bytes]  # the contents of a folder


def place(path: Path) -> Path:
    """Where a file goes. The notebooks are at the top, and find `results/` beside them."""
    relative = path.relative_to(ROOT)
    if relative.parts[0] == "notebooks":
        return relative.relative_to("notebooks")
    return relative if relative.parts[0] == "results" else PROJECT / relative


def lesson(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """Without the cells that hold only in the repository."""
    notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "repository")]
    return notebook


def package() -> Files:
    """What pip needs to build the wheel."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    included = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    paths = [path for name in included for path in [ROOT / name, *(ROOT / name).rglob("*")]]
    return {
        PROJECT / path.relative_to(ROOT): path.read_bytes()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts
    }


def stored_results() -> Files:
    return {place(path): path.read_bytes() for path in ROOT.glob("results/[!.]*.*")}


def students_files() -> Files:
    """The notebooks, the docs, whatever they link to, and all that it takes to run them."""
    files = package() | stored_results()
    waiting = {*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")}
    waiting |= {ROOT / name for name in FILES}

    def place_linked(path: Path) -> Path:
        waiting.add(path)
        return place(path)

    while waiting:
        source = waiting.pop()
        if place(source) in files:
            continue
        if source.suffix == ".ipynb":
            notebook = for_students(lesson(relinked_notebook(source, place_linked)))
            files[place(source)] = nbformat.writes(notebook).encode()
        elif source.suffix == ".md":
            text = relink(source.read_text("utf-8"), source, place_linked)
            note = REPOSITORY_NOTE if NEEDS_REPOSITORY.search(text) else ""
            files[place(source)] = (note + text).encode()
        else:
            files[place(source)] = source.read_bytes()
    environment = (ROOT / "environment.yml").read_text("utf-8")
    files[Path("environment.yml")] = re.sub(r"-e \..*", f"./{PROJECT}", environment).encode()
    files[Path("README.md")] = (CONFIG / "README.md").read_bytes()
    return files


def marking_files() -> Files:
    """An nbgrader course, in which each notebook with exercises is one assignment."""
    files = stored_results()
    files[Path("nbgrader_config.py")] = (CONFIG / "nbgrader_config.py").read_bytes()
    for source in ROOT.glob("notebooks/*.ipynb"):
        notebook = lesson(relinked_notebook(source, place))
        if exercises(notebook):
            assignment = Path("source", source.stem, source.name)
            files[assignment] = nbformat.writes(for_nbgrader(notebook)).encode()
    return files


def write(files: Files, folder: Path) -> None:
    """Other files in the folder, such as a student's own or the marks, are left alone."""
    if folder.resolve() in (ROOT, ROOT / "notebooks"):
        raise ValueError(f"The copies would overwrite the originals in {folder}.")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_zip(files: Files, archive: Path, top: str = "course") -> None:
    with ZipFile(archive, "w", ZIP_DEFLATED) as zipped:
        for name in sorted(files):
            zipped.writestr(f"{top}/{name.as_posix()}", files[name])


def build(course: Path, marking: Path | None = None) -> None:
    """Write the students' folder, the same as a ZIP file beside it, and nbgrader's folder."""
    course = course.resolve()
    if marking and marking.resolve().is_relative_to(course):
        raise ValueError(f"{marking} will hold the solutions, so it must lie outside {course}.")
    files = students_files()
    write(files, course)
    write_zip(files, course.with_name(f"{course.name}.zip"))
    if marking:
        write(marking_files(), marking)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("course", type=Path, help="the students' folder")
    parser.add_argument("marking", type=Path, nargs="?", help="nbgrader's, with the solutions")
    folders = parser.parse_args()
    try:
        build(folders.course, folders.marking)
    except ValueError as error:
        sys.exit(f"error: {error}")
    print(f"Hand out {folders.course}, or the ZIP file beside it. Its README.md says how to start.")
    if folders.marking:
        print(f"Keep {folders.marking}, which has the solutions. See docs/lecturers.md to mark.")
