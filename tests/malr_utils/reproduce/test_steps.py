"""The paper's table of steps, and its command."""

import json
import os
import subprocess
import sys
from itertools import groupby

import pandas as pd
import pytest

from malr_crowd.studies.steps import STEPS
from malr_utils import results
from malr_utils.data.registry import FOLDERS, fetch_all
from malr_utils.files import sha256
from tests.malr_utils.data.test_authors_lsa import write_archive


def test_the_table_is_in_an_order_that_the_runner_can_follow():
    for key in (lambda step: step.name), (lambda step: step.writes):
        runs = [value for value, _ in groupby(STEPS, key)]
        assert len(runs) == len(set(runs))
    assert len({step.title for step in STEPS}) == len(STEPS)
    for position, step in enumerate(STEPS):
        assert not {name for later in STEPS[position:] for name in later.tables} & {*step.reads}
        assert set(step.data_for(*step.datasets)) <= set(FOLDERS)


def test_every_stored_file_has_a_step_and_every_table_that_is_read_has_its_columns_checked():
    written = {file for step in STEPS for file in step.writes}
    stored = {path.name for path in results.results_dir().glob("*.[cp][sn][vg]")}
    assert stored <= written
    read = {name for step in STEPS for name in step.reads}
    assert read <= set(results.COLUMNS)


@pytest.mark.needs("music")
def test_table3_and_the_verdicts_come_out_with_the_other_package_unimportable(tmp_path):
    """With the music data and made-up files of the authors: our text features take minutes."""
    (tmp_path / "malr_crowd.py").write_text("raise ImportError('malr_crowd is absent')")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/music").symlink_to(fetch_all("music")[0].parent)
    archive = write_archive(tmp_path)
    variables = os.environ | {"MALR_DATA": str(tmp_path / "data"), "MALR_MIRROR": "", "STRICT": ""}

    def python(*arguments):  # its own folder is the first in which Python looks for a module
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    assert "malr_crowd is absent" in python("-c", "import malr_crowd").stderr
    flags = "--only", "table3", "claims", "--gtzan", "stored", "--authors-lsa", archive
    run = python("-m", "malr_utils.reproduce", *flags, "--out", (out := tmp_path / "out"))
    assert run.returncode == 0, run.stderr
    recomputed = run.stdout.partition("NOT recomputed")[0]
    assert "Table 3, music (marsyas)" in recomputed and "Table 3, music (librosa, " in recomputed

    table, stored = results.load("table3", out), results.load("table3")
    assert table["features"][0] == "lsa_authors" and table["test_acc"][0] == 100
    ours = [
        rows.query("features != 'lsa_authors'").reset_index(drop=True) for rows in (table, stored)
    ]
    pd.testing.assert_frame_equal(*ours)
    pd.testing.assert_frame_equal(results.load("claims", out), results.load("claims"))
    assert (out / "table3.png").read_bytes().startswith(b"\x89PNG")
    record = (out / "provenance.json").read_text()
    checksums = json.loads(record)["Table 3, sentiment (lsa_authors)"]["data_sha256"]
    assert checksums == {path.name: sha256(path) for path in archive.iterdir()}
    assert str(tmp_path) not in record
