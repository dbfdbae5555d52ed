"""Put the text, its numbers and its figures in one folder, and typeset them."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import typst

from malr_utils.files import atomic
from tools.article import beyond, replication
from tools.article.figures import figures


def build(target: Path) -> None:
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for source in *here.glob("*.typ"), here.parents[1] / "CITATION.cff":
            shutil.copy(source, folder)
        numbers = replication.numbers() | beyond.numbers()
        (folder / "numbers.json").write_text(json.dumps(numbers), encoding="utf-8")
        for name, figure in figures().items():
            figure.savefig(folder / f"{name}.pdf")
        with atomic(target) as pdf:
            typst.compile(folder / "article.typ", output=pdf, ignore_system_fonts=True)
    print(f"Wrote {target}")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
