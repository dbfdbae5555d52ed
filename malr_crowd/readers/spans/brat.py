"""brat's standoff files: an .ann beside each .txt, in a folder for each annotator."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from malr_crowd.readers.files import file_names
from malr_crowd.readers.spans.offsets import NOT_READ, Annotation, Mark
from malr_crowd.readers.text import find_encoding, read_text

TEXT_BOUND = re.compile(r"T\S*\t(\S+) (\d+ \d+(?:;\d+ \d+)*) *(?:\t(.*))?")
OTHER_LINE = re.compile(r"([REAMN#]\S*|\*)\t")  # relations, events, attributes, links and notes


def files_in(path: Path) -> list[Path]:
    """The .ann files at or under the path, less hidden ones such as macOS's ._a.ann."""
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [
        file
        for file in found
        if file.suffix.lower() == ".ann"
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def read(
    paths: list[Path], encoding: str | None, notes: list[str], tally: Counter[str]
) -> Iterator[tuple[Path, Annotation]]:
    files = list(_owners([Path(os.path.abspath(path)) for path in paths]))
    # One copy of a text is enough: beside any annotator's file, or above their folders.
    copies = {
        name: txt
        for file, _, name in files
        for txt in (file.parent.parent / f"{file.stem}.txt", file.with_suffix(".txt"))
        if txt.is_file()
    }
    for file, annotator, name in files:
        own = file.with_suffix(".txt")
        txt = own if own.is_file() else copies.get(name)
        text = _exact_text(txt, encoding, notes) if txt else None
        marks = list(_marks(file, read_text(file, encoding, notes), tally))
        yield file, Annotation(name, name or file.stem, annotator, text, marks)


def _owners(paths: list[Path]) -> Iterator[tuple[Path, str, str]]:
    """Each file, its annotator, and its document's name, which is "" if they are all on one."""
    file_names(paths)  # refuses one that is given twice
    files = [file for path in paths for file in files_in(path)]
    root = Path(os.path.commonpath([file.parent for file in files]))
    if len(paths) > 1 and all(path.is_dir() for path in paths):
        folders = paths
    elif all(file.parent != root for file in files):
        folders = sorted({root / file.relative_to(root).parts[0] for file in files})
    elif all(file.parent == root for file in files) and _are_on_one_text(files, paths):
        yield from ((file, file.stem, "") for file in files)
        return
    else:
        folders = [root]
    for folder, annotator in zip(folders, file_names(folders), strict=True):
        for file in files:
            if folder in file.parents:
                yield file, annotator, file.relative_to(folder).with_suffix("").as_posix()


def _are_on_one_text(files: list[Path], given: list[Path]) -> bool:
    """Files side by side are one annotator's documents, or several annotators' on one."""
    texts = {txt.read_bytes() for file in files if (txt := file.with_suffix(".txt")).is_file()}
    return len(files) > 1 and (len(texts) == 1 if texts else given == files)


def _exact_text(path: Path, encoding: str | None, notes: list[str]) -> str:
    """With its line ends and byte-order mark, since brat's offsets count them."""
    encoding = encoding or find_encoding(path, notes).removesuffix("-sig")
    try:
        return path.read_bytes().decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise ValueError(f"{path} cannot be read as {encoding} text: {error}.") from None


def _marks(file: Path, content: str, tally: Counter[str]) -> Iterator[Mark]:
    for number, line in enumerate(content.split("\n"), 1):
        if found := TEXT_BOUND.fullmatch(line):
            edges = [int(edge) for edge in re.split("[ ;]", found[2])]
            quote = found[3] and found[3].partition("\t")[0]  # a comment may follow
            yield Mark(list(zip(edges[::2], edges[1::2], strict=True)), found[1], quote)
        elif OTHER_LINE.match(line):
            tally[NOT_READ] += 1
        elif line.strip():
            raise ValueError(f"{file}, line {number}, is not in brat's format: {line[:60]!r}.")
