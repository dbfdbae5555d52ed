"""Where `malr reproduce` gets Table 3's librosa features, and what it leaves in `results/`."""

import hashlib
import io
import tarfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
import soundfile

from malr_crowd.commands.main import main
from malr_crowd.studies import steps
from malr_utils import results
from malr_utils.data import gtzan
from malr_utils.data.registry import Remote
from malr_utils.data.turk import load_music
from malr_utils.experiments import table3
from malr_utils.experiments.audio import marsyas_features
from malr_utils.features.audio import FEATURES
from malr_utils.files import data_dir

pytestmark = pytest.mark.needs("music")


@pytest.fixture
def clips():
    """Eight of the paper's training clips, then two of its test clips."""
    music = load_music()
    return [*music.train.index[:8], *music.test.index[:2]]


@pytest.fixture
def stored(clips, tmp_path, monkeypatch):
    """A results folder whose table of features has the first nine of those clips."""
    table = marsyas_features(pd.Index(FEATURES)).loc[sorted(clips[:9])].copy().reset_index()
    results.save(table, "librosa_features", tmp_path / "results", "%.6g")
    monkeypatch.setenv("MALR_RESULTS", str(tmp_path / "results"))
    return tmp_path / "results/librosa_features.csv"


@pytest.fixture
def reproduce(stored, web, tmp_path, monkeypatch):
    """Runs Table 3's step for one method, with nothing but the music data, under STRICT=1."""
    monkeypatch.setenv("MALR_MIRROR", str(data_dir()))
    monkeypatch.setenv("MALR_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("STRICT", "1")
    rows = [step for step in steps.STEPS if "librosa_features" in (*step.reads, *step.tables)]
    monkeypatch.setattr(steps, "STEPS", rows)
    one_method = partial(table3.table3_rows, methods=["MVsoft"])
    monkeypatch.setattr(table3, "table3_rows", one_method)
    monkeypatch.setattr(gtzan, "ARCHIVES", (Remote("gtzan/all.tar.gz", "0" * 64, ("https://a",)),))
    return lambda *flags: main(["reproduce", "--only", "table3", "--force", *flags])


def noise(seed):
    samples = np.random.default_rng(seed).normal(0, 0.1, 4 * 22050)
    soundfile.write(buffer := io.BytesIO(), samples, 22050, format="WAV")
    return buffer.getvalue()


@pytest.fixture
def archive(reproduce, clips, web, monkeypatch):
    """The ten clips are on the web, the first one corrupt."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz", compresslevel=1) as tar:
        for number, clip in enumerate(clips):
            content = noise(number) if number else b"corrupt"
            for name in f"genres/{clip}.wav", f"genres/._{clip}.wav":
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    web.files["a"] = buffer.getvalue()
    digest = hashlib.sha256(buffer.getvalue()).hexdigest()
    monkeypatch.setattr(gtzan, "ARCHIVES", (Remote("gtzan/all.tar.gz", digest, ("https://a",)),))


def sizes(folder=None):
    table = results.load("table3", folder)
    return dict(zip(table["features"], table["n_train"] + table["n_test"], strict=True))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_plain_run_goes_from_audio_and_a_stored_run_then_changes_nothing(
    reproduce, archive, stored, clips, web, capsys, caplog
):
    before = pd.read_csv(stored, index_col="item")
    assert reproduce() == 0
    assert "1.2 GB" in capsys.readouterr().out
    assert sizes() == {"librosa": 10, "marsyas_same_clips": 10, "librosa_and_marsyas": 1000}
    after = pd.read_csv(stored, index_col="item")
    assert list(after.index) == sorted(clips) and list(after.columns) == FEATURES
    assert after.loc[clips[1:], "centroid.mean_of_mean"].between(0.15, 0.25).all()  # of noise
    assert after.loc[clips[0]].equals(before.loc[clips[0]])
    assert f"Used the stored features of {clips[0]}" in caplog.text

    from_audio = files(stored.parent)
    assert reproduce("--gtzan", "stored") == 0
    assert "the 10 clips stored in" in capsys.readouterr().out
    assert files(stored.parent) == from_audio and web.requests == ["a"]


def test_with_no_archive_it_uses_the_stored_features_and_says_so(reproduce, stored, web, capsys):
    before = stored.read_bytes()
    assert reproduce() == 0
    closing = capsys.readouterr().out.partition("NOT recomputed")
    assert "HTTP 404" in closing[0] and "could not be had; used those of the 9 clips" in closing[2]
    assert sizes()["librosa"] == 9 and stored.read_bytes() == before and not web.waits
    assert reproduce("--gtzan", "full") == 1
    assert "Download it by hand" in capsys.readouterr().err


def test_a_quick_look_downloads_the_archive_only_if_asked(reproduce, archive, stored, web):
    assert reproduce("--repeats", "2") == 0
    assert sizes(stored.parent / "quick")["librosa"] == 9 and not web.requests
    assert reproduce("--repeats", "2", "--gtzan", "full") == 0
    assert sizes(stored.parent / "quick")["librosa"] == 10


@pytest.fixture
def folder(clips, tmp_path):
    (tmp_path / "mine").mkdir()
    for number, clip in enumerate(clips[5:]):
        (tmp_path / f"mine/{clip}.wav").write_bytes(noise(number))
    return str(tmp_path / "mine")


def test_a_folder_gives_its_own_clips_and_the_last_digit_stays(reproduce, folder, stored, caplog):
    assert reproduce("--gtzan", folder) == 0
    assert sizes()["librosa"] == 5 and "lacks 5 clips that the stored one has" in caplog.text
    table = results.load("librosa_features")
    edited = table.assign(**{FEATURES[0]: table[FEATURES[0]] + 1e-6, FEATURES[1]: 0.9})
    results.save(edited, "librosa_features", stored.parent, "%.6g")
    assert reproduce("--gtzan", folder) == 0
    again = results.load("librosa_features")
    assert again[FEATURES[0]].to_numpy() == pytest.approx(edited[FEATURES[0]], abs=1e-9)
    assert again[FEATURES[1]].equals(table[FEATURES[1]])


@pytest.mark.parametrize("damage", [(",0.", ",x."), (".000", ".00"), ("\n", ",1\n")])
def test_damaged_features_are_named_and_audio_rebuilds_them(
    reproduce, folder, stored, capsys, damage
):
    stored.write_text(stored.read_text().replace(*damage))
    assert reproduce("--gtzan", "stored") == 1
    assert f"{stored} is damaged" in capsys.readouterr().err
    assert reproduce("--gtzan", folder) == reproduce("--gtzan", "stored") == 0


def test_a_folder_that_cannot_work_is_refused(reproduce, clips, tmp_path, capsys):
    def error():
        assert reproduce("--gtzan", str(tmp_path / "mine")) == 1
        return capsys.readouterr().err

    assert "is not a folder" in error()
    (tmp_path / "mine").mkdir()
    assert "no GTZAN clips" in error()
    (tmp_path / f"mine/{clips[0]}.wav").touch()
    assert "1 of the paper's training set and 0 of its test set" in error()
    for clip in clips:
        (tmp_path / f"mine/{clip}.wav").touch()
    assert "Too few usable clips: 0" in error()
