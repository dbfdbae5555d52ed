"""Audio features against theory, against the authors' values, and on files of every kind."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

from malr_utils.data import fetch
from malr_utils.data.turk import load_music
from malr_utils.features import audio
from malr_utils.features.audio import BINS, FRAME, RATE, clip_features, read_clip


def noise(seconds=4, rate=RATE, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, int(seconds * rate))


def tone(hertz, seconds=4, rate=RATE):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate + 0.3)


@pytest.mark.parametrize("hertz", [1000, 3520, 9000])
def test_a_tone_has_the_values_of_theory(hertz):
    features = clip_features(tone(hertz))
    position = hertz / RATE * FRAME  # in bins
    crossings = 2 * hertz / RATE * (FRAME - 1) / FRAME  # two a period, over FRAME - 1 steps
    assert features["zero_crossings.mean_of_mean"] == pytest.approx(crossings, rel=2e-3)
    assert features["centroid.mean_of_mean"] * BINS == pytest.approx(position, abs=0.02)
    assert features["rolloff.mean_of_mean"] * BINS == pytest.approx(position, abs=1)
    assert features["centroid.mean_of_sd"] * BINS < 0.02


def test_a_tone_has_the_power_of_theory_and_no_flux_when_its_frames_repeat():
    frames = np.tile(tone(40 * RATE / FRAME)[:FRAME], (30, 1))
    power = audio.power_spectrum(frames)
    assert power[40] == pytest.approx((0.54 * 0.5 / 2) ** 2, rel=5e-3)  # 0.54: the window's mean
    assert (audio.flux(power)[1:] == 0).all()


@pytest.mark.parametrize("semitones", range(12))
def test_a_tone_is_strongest_in_its_own_note(semitones):
    chroma = audio.frame_features(tone(3520 * 2 ** (semitones / 12))[: 4 * FRAME].reshape(4, -1))
    strongest = chroma[[f"chroma_{note}" for note in audio.NOTES]].mean().idxmax()
    assert strongest == "chroma_" + "A A# B C C# D D# E F F# G G#".split()[semitones]  # noqa: SIM905


def test_white_noise_has_the_values_of_theory():
    signal = noise(seconds=20)
    features = clip_features(signal)
    assert features["zero_crossings.mean_of_mean"] == pytest.approx(0.5, abs=0.003)
    assert features["centroid.mean_of_mean"] == pytest.approx(0.5, abs=0.005)
    assert features["rolloff.mean_of_mean"] == pytest.approx(0.9, abs=0.012)
    # Crossings are fair coin tosses, and a window averages 20 independent frames.
    sd = 0.5 / np.sqrt(FRAME)
    assert features["zero_crossings.mean_of_sd"] == pytest.approx(sd * np.sqrt(19 / 20), rel=0.05)
    assert features["zero_crossings.sd_of_mean"] == pytest.approx(sd / np.sqrt(20), rel=0.2)
    # Each bin's power is exponential, so the change in its logarithm is logistic.
    change = np.random.default_rng(1).logistic(size=(5000, BINS - 1)) ** 2
    flux = (change.sum(axis=1) / change.max(axis=1) / BINS).mean()
    assert features["flux.mean_of_mean"] == pytest.approx(flux, rel=0.08)
    power = audio.power_spectrum(audio.sounding_frames(signal))
    assert power.mean() == pytest.approx(0.1**2 * (0.54**2 + 0.46**2 / 2) / FRAME, rel=0.01)


def test_rolloff_is_one_when_the_power_is_in_the_lowest_bins():
    assert clip_features(tone(60))["rolloff.mean_of_mean"] == 1


@settings(derandomize=True, deadline=None, max_examples=8)
@given(gain=st.floats(0.05, 5), seed=st.integers(0, 99))
def test_gain_moves_only_the_features_of_loudness(gain, seed):
    before, after = (clip_features(g * noise(seed=seed)) for g in (1, gain))
    expected = before.copy()
    expected["mfcc0.mean_of_mean"] += np.sqrt(40) * np.log10(gain**2)
    expected[expected.index.str.match("chroma_[A-G]")] *= gain**2
    pd.testing.assert_series_equal(after, expected, rtol=1e-5, atol=1e-12)


def test_the_texture_statistics_follow_their_definition():
    values = np.random.default_rng(0).normal(size=60)
    windows = np.array([values[start : start + 20] for start in range(41)])
    means, sds = windows.mean(axis=1), windows.std(axis=1)
    assert audio.summarise(pd.DataFrame({"x": values})).to_dict() == pytest.approx(
        {
            "x.mean_of_mean": means.mean(),
            "x.mean_of_sd": sds.mean(),
            "x.sd_of_mean": means.std(),
            "x.sd_of_sd": sds.std(),
        }
    )


def test_a_gap_of_digital_silence_changes_nothing():
    signal = noise()
    with_gap = np.insert(signal, 100 * FRAME, np.zeros(50 * FRAME))
    pd.testing.assert_series_equal(clip_features(with_gap), clip_features(signal))


@pytest.mark.needs("music", "gtzan/genres/rock")
def test_a_real_clip_has_the_authors_values():
    music = load_music()
    theirs = pd.concat([music.train, music.test]).set_axis(audio.FEATURES, axis=1)
    ours = clip_features(read_clip(fetch("gtzan/genres/rock/rock.00001.wav")))
    assert list(ours.index) == audio.FEATURES
    gap = (ours - theirs.loc["rock.00001"]).abs() / theirs.std()
    assert gap[~gap.index.str.startswith("flux")].max() < 0.15


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.au", 22050, 1), ("a.wav", 48000, 2), ("a.flac", 44100, 2), ("a.MP3", 44100, 2)],
)
def test_format_rate_and_channels_do_not_matter(tmp_path, name, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(1000, rate=rate)[:, None], channels), rate)
    signal = read_clip(tmp_path / name)
    assert len(signal) == pytest.approx(4 * RATE, rel=0.02)
    assert signal.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.03)
    centroid = clip_features(signal)["centroid.mean_of_mean"]
    assert centroid * BINS * RATE / FRAME == pytest.approx(1000, rel=0.02)


def test_an_mp3_with_padding_before_its_first_frame_is_read(tmp_path):
    path = tmp_path / "a.mp3"
    soundfile.write(path, tone(1000), RATE)
    path.write_bytes(bytes(300) + path.read_bytes())
    assert len(read_clip(path)) == pytest.approx(4 * RATE, rel=0.02)


def test_upsampling_matches_numpy_and_scipy():
    signal = tone(1000, seconds=1, rate=22050)
    straight = np.interp(np.arange(44100) / 2, np.arange(22050), signal)
    assert np.allclose(audio.upsample(signal), straight)
    smooth = resample_poly(signal, 2, 1)
    assert np.allclose(audio.upsample(signal, "sinc")[500:-500], smooth[500:-500], atol=1e-3)


@pytest.mark.parametrize(
    ("samples", "rate", "reason"),
    [
        (np.zeros(4 * RATE), RATE, "silent"),
        (np.full(4 * RATE, 0.2), RATE // 2, "silent"),
        (noise() * 3e-4, RATE, "silent"),
        (np.zeros(0), RATE, "too short: 0.0 s"),
        (noise(0.5), RATE, "too short: 0.5 s"),
        (np.r_[noise(0.1), np.zeros(4 * RATE)], RATE, "too short: 0.1 s of sound"),
        (np.r_[noise(), np.nan], RATE, "corrupt"),
        (np.r_[noise(), 1e38], RATE, "corrupt"),
        (noise(0.01), 1, "corrupt"),
    ],
)
def test_an_unusable_clip_is_refused_with_its_reason(tmp_path, samples, rate, reason):
    soundfile.write(tmp_path / "a.wav", samples, rate, subtype="FLOAT")
    with pytest.raises(ValueError, match=reason):
        clip_features(read_clip(tmp_path / "a.wav"))


@pytest.mark.parametrize("name", ["a.wav", "a.au", "a.mp3"])
@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>" * 9000], ids=["empty", "page"])
def test_a_file_that_is_not_audio_is_never_played_as_noise(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="corrupt"):
        read_clip(tmp_path / name)
