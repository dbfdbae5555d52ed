"""From a folder or an archive of clips to features, and the music data built on them."""

import hashlib
import io
import subprocess
import sys
import tarfile

import numpy as np
import pandas as pd
import pytest
import soundfile

from malr_utils import results
from malr_utils.data import fetch, gtzan
from malr_utils.data.registry import DataUnavailable, Remote
from malr_utils.data.turk import load_music
from malr_utils.experiments.audio import audio_agreement, kaggle_music, music_blocks
from malr_utils.features import audio, audio_batch
from malr_utils.files import data_dir


@pytest.fixture
def own_data(tmp_path, monkeypatch):
    """An empty data folder, with the usual one as its mirror."""
    monkeypatch.setenv("MALR_MIRROR", str(data_dir()))
    monkeypatch.setenv("MALR_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def publish(web, monkeypatch, own_data):
    """Serve archives in place of the public ones; None stands for a dead address."""

    def publish(*archives):
        remotes = []
        for number, content in enumerate(archives):
            name = f"test{number}.tar.gz"
            if content:
                web.files[f"host/{name}"] = content
            digest = hashlib.sha256(content or b"").hexdigest()
            remotes.append(Remote(f"gtzan/{name}", digest, (f"https://host/{name}",)))
        monkeypatch.setattr(gtzan, "ARCHIVES", tuple(remotes))

    return publish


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


@pytest.mark.needs("music")
def test_the_three_blocks_hold_the_right_values_unscaled():
    music = load_music()
    train, test = list(music.train.index[:6]), list(music.test.index[:2])
    values = np.random.default_rng(0).normal(50, 9, (8, 124))
    ours = pd.DataFrame(values, train + test, audio.FEATURES)
    librosa, same_clips, mixed = music_blocks(ours.sort_index()).values()

    assert np.array_equal(pd.concat([librosa.train, librosa.test]), values)
    assert np.array_equal(same_clips.train, music.train[:6])
    assert np.array_equal(same_clips.test, music.test[:2])
    assert np.array_equal(mixed.train, np.vstack([values[:6], music.train[6:]]))
    assert np.array_equal(mixed.test, np.vstack([values[6:], music.test[2:]]))
    assert librosa.test_gold.tolist() == [clip.partition(".")[0] for clip in test]
    given = music.answers.to_frame()
    expected = sorted(given[given["item"].isin(train)].to_numpy().tolist())
    for data in librosa, same_clips:
        assert sorted(data.answers.to_frame().to_numpy().tolist()) == expected
    assert mixed.answers.n_answers == music.answers.n_answers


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
    read, read_clip = [], audio.read_clip
    monkeypatch.setattr(
        audio, "read_clip", lambda path, how: read.append(path.stem) or read_clip(path, how)
    )
    second = audio_batch.extract_features(gtzan.find_clips(tmp_path))
    assert sorted(read) == ["pop.00001", "pop.00002"]
    assert second.iloc[0].equals(first.iloc[0]) and not second.iloc[1].equals(first.iloc[1])


@pytest.mark.needs("music", "gtzan/genres")
def test_the_sample_agrees_with_marsyas():
    agreement = audio_agreement()
    assert agreement["spearman"].median() >= 0.97
    assert (agreement["spearman"] >= 0.8).sum() >= 118
    pd.testing.assert_frame_equal(agreement, results.load("audio_agreement"), atol=1e-3)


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
