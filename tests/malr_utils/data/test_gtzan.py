"""From a folder or an archive of clips to rows of Table 3."""

import hashlib
import io
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
import soundfile

from malr_utils import results
from malr_utils.data import DataUnavailable, fetch, fetch_all, gtzan
from malr_utils.data.registry import Remote
from malr_utils.data.turk import load_music
from malr_utils.experiments.audio import (
    audio_agreement,
    check_source,
    kaggle_music,
    librosa_music,
)
from malr_utils.experiments.table3 import table3_rows
from malr_utils.features import audio_batch
from malr_utils.files import data_dir


@pytest.fixture
def own_data(tmp_path, monkeypatch):
    """An empty data folder, with the usual one as its mirror."""
    monkeypatch.setenv("MALR_MIRROR", str(data_dir()))
    monkeypatch.setenv("MALR_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def publish(tmp_path, monkeypatch, own_data):
    """Serve archives from loopback in place of the public ones; None stands for a dead address."""
    served = tmp_path / "served"
    served.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def publish(*archives):
        remotes = []
        for number, content in enumerate(archives):
            name = f"test{number}.tar.gz"
            if content:
                (served / name).write_bytes(content)
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            digest = hashlib.sha256(content or b"").hexdigest()
            remotes.append(Remote(f"gtzan/{name}", digest, (url,)))
        monkeypatch.setattr(gtzan, "ARCHIVES", tuple(remotes))
        monkeypatch.delenv("MALR_OFFLINE", raising=False)

    yield publish
    server.shutdown()
    server.server_close()


def archive(members):
    """A tar.gz of {name: content}, where text stands for a symbolic link's target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname = tarfile.SYMTYPE, content
                tar.addfile(member)
            else:
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def write_noise(path, seed=0, seconds=4):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.1, seconds * 22050), 22050)
    return path


@pytest.mark.needs("music", "gtzan/genres")
def test_a_downloaded_archive_becomes_partial_rows_of_table_3(publish, caplog):
    music = load_music()  # while still offline
    sample = gtzan.sample_clips()
    train = [clip for clip in music.train.index if clip in sample][:6]
    test = [clip for clip in music.test.index if clip in sample][:2]
    members = {"genres/jazz/jazz.00054.wav": b"\xcb\x15\x1e\x16" * 5000}
    for clip in train + test:
        genre = clip.partition(".")[0]
        members[f"genres/{genre}/._{clip}.wav"] = b"\x00\x05\x16\x07"
        members[f"genres/{genre}/{clip}.wav"] = sample[clip][0].read_bytes()
    publish(None, archive(members))

    data = librosa_music("full")
    assert (list(data.train.index), list(data.test.index)) == (train, test)
    assert np.allclose(data.train.mean(), 0) and np.allclose(data.train.std(ddof=0), 1)
    assert data.test_gold.tolist() == [clip.partition(".")[0] for clip in test]
    given = music.answers.to_frame()
    expected = given[given["item"].isin(train)]
    assert sorted(data.answers.to_frame().to_numpy().tolist()) == sorted(
        expected.to_numpy().tolist()
    )
    assert "jazz.00054.wav: corrupt" in caplog.text and "Only 8 of" in caplog.text
    assert "._" not in caplog.text
    rows = table3_rows("music", "librosa", data)
    assert len(rows) == 6 and rows["test_acc"].notna().all()
    assert rows["partial"].all() and (rows["n_train"] == 6).all() and (rows["n_test"] == 2).all()


def test_no_member_lands_outside_the_folder(publish, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    members = {
        "../../../outside/blues.00001.wav": b"climbs",
        f"{outside}/blues.00002.wav": b"absolute",
        "genres/pop": str(outside),
        "genres/pop/pop.00000.wav": b"through a link",
        "genres/rock/rock.00000.wav": str(outside / "target"),
        "../../../outside/notes.txt": b"not a clip",
    }
    publish(archive(members))
    folder = gtzan.fetch_full()
    assert not list(outside.iterdir())
    names = sorted(path.name for path in folder.iterdir())
    assert names == ["blues.00001.wav", "blues.00002.wav", "pop.00000.wav"]


def test_the_archive_at_hand_is_used_and_lost_clips_are_restored(publish):
    second = archive({"genres/pop/pop.00000.au": b"second", "genres/pop/pop.00001.au": b"whole"})
    publish(None, second)
    folder = gtzan.fetch_full()
    (folder / "pop.00000.au").unlink()
    (folder / "pop.00001.au").write_bytes(b"cut")
    publish(archive({"genres/pop/pop.00000.au": b"first"}), second)
    assert gtzan.fetch_full() == folder
    assert [path.read_bytes() for path in sorted(folder.iterdir())] == [b"second", b"whole"]


def test_the_error_names_both_archives(publish):
    publish(None, None)
    with pytest.raises(DataUnavailable, match=r"(?s)test0.tar.gz: HTTP 404.*test1.tar.gz: HTTP"):
        gtzan.fetch_full()


def test_clips_are_found_in_any_layout(tmp_path):
    names = [
        "Data/genres_original/blues/blues.00000.wav",
        "Data/images_original/blues/blues00000.png",
        "Data/genres_original/blues/._blues.00001.wav",
        "a/blues.00000.mp3",
        "deep/er/POP.00099.AU",
        "rock.00003.au.wav",
        "holiday.wav",
        "pop.00001.3.wav",  # a segment, not a clip
    ]
    copy = tmp_path / "my [copy]"
    for path in [*(copy / name for name in names), tmp_path / "elsewhere/jazz.00007.wav"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (copy / "jazz").symlink_to(tmp_path / "elsewhere")
    (copy / "deep/loop").symlink_to(copy)
    assert gtzan.find_clips(copy) == {
        "blues.00000": [copy / names[0], copy / names[3]],
        "jazz.00007": [copy / "jazz/jazz.00007.wav"],
        "pop.00099": [copy / names[4]],
        "rock.00003": [copy / names[5]],
    }


@pytest.mark.needs("music")
def test_a_source_that_cannot_work_is_refused_at_once(tmp_path):
    for source in (str(tmp_path / "nowhere"), ""):
        with pytest.raises(ValueError, match="is not a folder"):
            check_source(source)
    with pytest.raises(ValueError, match="no GTZAN clips"):
        check_source(str(tmp_path))
    (tmp_path / "pop.00010.wav").touch()
    with pytest.raises(ValueError, match="1 of the paper's training set and 0 of its test set"):
        check_source(str(tmp_path))


@pytest.mark.needs("music")
def test_a_folder_of_nothing_but_corrupt_clips_is_an_error(tmp_path, own_data):
    music = load_music()
    for clip in [*music.train.index[:2], music.test.index[0]]:
        (tmp_path / f"{clip}.wav").touch()
    with pytest.raises(ValueError, match="Too few usable clips: 0"):
        librosa_music(str(tmp_path))


def test_faults_are_named_and_a_good_copy_replaces_a_bad_one(tmp_path, own_data, caplog):
    (tmp_path / "pop.00000.wav").write_bytes(b"damaged")
    write_noise(tmp_path / "pop.00000.mp3")
    write_noise(tmp_path / "pop.00001.wav", seconds=1)
    soundfile.write(tmp_path / "pop.00002.au", np.zeros(99_999), 22050)
    (tmp_path / "pop.00003.wav").symlink_to(tmp_path / "gone")
    features = audio_batch.extract_features(gtzan.find_clips(tmp_path))
    assert features.index.tolist() == ["pop.00000"] and np.isfinite(features.to_numpy()).all()
    for fault in [
        "pop.00000.wav: corrupt",
        "pop.00000.mp3, though it has only 4.0 s",
        "pop.00001.wav: too short",
        "pop.00002.au: silent",
        "pop.00003.wav: No such file",
    ]:
        assert fault in caplog.text


def test_a_second_run_analyses_only_new_and_changed_clips(tmp_path, own_data, monkeypatch):
    for number in range(2):
        write_noise(tmp_path / f"pop.0000{number}.wav", seed=number)
    first = audio_batch.extract_features(gtzan.find_clips(tmp_path))
    write_noise(tmp_path / "pop.00001.wav", seed=7)
    write_noise(tmp_path / "pop.00002.wav", seed=8)
    read, read_clip = [], audio_batch.read_clip
    monkeypatch.setattr(
        audio_batch, "read_clip", lambda path, how: read.append(path.stem) or read_clip(path, how)
    )
    second = audio_batch.extract_features(gtzan.find_clips(tmp_path))
    assert sorted(read) == ["pop.00001", "pop.00002"]
    assert second.iloc[0].equals(first.iloc[0]) and not second.iloc[1].equals(first.iloc[1])


@pytest.mark.needs("music", "gtzan/genres")
def test_the_sample_agrees_with_marsyas_and_gives_partial_rows():
    agreement = audio_agreement()
    assert agreement["spearman"].median() >= 0.97
    assert (agreement["spearman"] >= 0.8).sum() >= 118
    pd.testing.assert_frame_equal(agreement, results.load("audio_agreement"), atol=1e-3)

    data = librosa_music(str(fetch_all("gtzan/genres/blues")[0].parent.parent))
    rows = table3_rows("music", "librosa", data, methods=["MA-LR"])
    assert rows[["n_train", "n_test", "partial"]].to_numpy().tolist() == [[79, 21, True]]


@pytest.mark.needs("music", "gtzan/features")
def test_the_public_table_is_standardised_on_the_training_clips_only():
    data = kaggle_music()
    assert (data.train.shape, data.test.shape) == ((700, 57), (300, 57))
    assert data.answers.n_answers == 2945 and data.answers.items.equals(data.train.index)
    tempo = pd.read_csv(fetch("gtzan/features_30_sec.csv"), index_col="filename")["tempo"]
    train, test = (tempo[part.index + ".wav"].to_numpy() for part in (data.train, data.test))
    assert np.allclose(data.test["tempo"], (test - train.mean()) / train.std())


def test_librosa_is_not_loaded_until_there_is_audio():
    code = "import sys, malr_utils.experiments.audio; sys.exit('librosa' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
