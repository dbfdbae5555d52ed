"""Remake docs/report.png from the music answers: python -m tools.report_picture"""

import io
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image

from malr_crowd.commands.main import main
from malr_utils.data.turk import load_music
from tools.browser import open_browser

PICTURE = Path(__file__).parents[1] / "docs/report.png"
WIDTH, ROWS_OF_ANNOTATORS, COLOURS = 1120, 4, 128


def screenshot(report: Path) -> bytes:
    with open_browser() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": 2000})
        page.goto(report.resolve().as_uri())
        last = page.locator("#annotators tbody tr").nth(ROWS_OF_ANNOTATORS - 1).bounding_box()
        height = last["y"] + last["height"]
        return page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    music = load_music()  # its workers are w001, w002, …
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        music.answers.to_frame().to_csv("music.csv", index=False)
        music.train.rename_axis("item").to_csv("features.csv")
        if status := main(["fit", "music.csv", "--features", "features.csv", "--out", "out"]):
            raise SystemExit(status)
        picture = Image.open(io.BytesIO(screenshot(Path("out/report.html"))))
    picture.convert("RGB").quantize(COLOURS, Image.Quantize.MEDIANCUT).save(PICTURE, optimize=True)
