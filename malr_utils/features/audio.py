"""The 124 features that Marsyas gave the authors for each clip, computed with librosa."""

from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from librosa import resample, stft
from librosa.feature import chroma_stft, melspectrogram, mfcc, spectral_centroid, spectral_rolloff

GTZAN_RATE = 22_050
RATE = 2 * GTZAN_RATE  # the authors analysed the clips at 44.1 kHz
FRAME = 512  # samples; frames do not overlap
BINS = FRAME // 2 + 1
TEXTURE = 20  # frames
MIN_SECONDS = 3
SILENT_CLIP = 1e-3  # peak to peak, where full scale is 2: under 33 steps of 16-bit audio
SILENT_FRAME = 2.0**-16  # half a step
POWER_FLOOR = 1e-30  # keeps the logarithm of an empty bin finite

NOTES = ["A", "A#", "B", "C", "C#", "D", "D#", "E", "F", "F#", "G", "G#"]
FRAME_FEATURES = [
    *("zero_crossings", "centroid", "rolloff", "flux"),
    *(f"mfcc{number}" for number in range(13)),
    *(f"chroma_{note}" for note in NOTES),
    *("chroma_max_to_mean", "chroma_max_to_min"),
]
# "mean_of_sd" is the mean, over the clip, of the standard deviation within a texture window.
STATISTICS = ["mean_of_mean", "mean_of_sd", "sd_of_mean", "sd_of_sd"]
FEATURES = [f"{feature}.{statistic}" for statistic in STATISTICS for feature in FRAME_FEATURES]


def read_clip(path: Path, upsampling: str = "linear") -> np.ndarray:
    """One channel at 44.1 kHz. Any file first becomes 22.05 kHz, so that all are treated alike."""
    try:
        # Told the name, libsndfile plays any damaged ".au" as noise; untold, it misses some MP3s.
        with path.open("rb") as file:
            is_mp3 = path.suffix.lower() == ".mp3"
            channels, rate = soundfile.read(path if is_mp3 else file, always_2d=True)
    except (soundfile.LibsndfileError, MemoryError) as error:
        raise ValueError("corrupt, or not an audio file") from error
    if rate < 8_000 or not (np.abs(channels) < 2**32).all():  # the second test also fails on NaN
        raise ValueError("corrupt: its sampling rate or its samples are impossible")
    if len(channels) < MIN_SECONDS * rate:
        raise ValueError(f"too short: {len(channels) / rate:.1f} s, and {MIN_SECONDS} s are needed")
    signal = resample(channels.mean(axis=1), orig_sr=rate, target_sr=GTZAN_RATE)
    return upsample(signal, upsampling)


def upsample(signal: np.ndarray, method: str = "linear") -> np.ndarray:
    """Double the rate. "sinc" is the cleaner method; "linear" reproduces the authors' flux."""
    if method == "sinc":
        return resample(signal, orig_sr=GTZAN_RATE, target_sr=RATE)
    if method != "linear":
        raise ValueError(f'The upsampling must be "linear" or "sinc", not {method!r}.')
    doubled = np.repeat(signal, 2)
    doubled[1:-1:2] = (signal[:-1] + signal[1:]) / 2
    return doubled


def sounding_frames(signal: np.ndarray) -> np.ndarray:
    """Frames × samples, without the frames of digital silence, which have no spectrum."""
    frames = signal[: len(signal) // FRAME * FRAME].reshape(-1, FRAME)
    return frames[np.ptp(frames, axis=1) > SILENT_FRAME]


def power_spectrum(frames: np.ndarray) -> np.ndarray:
    """Bins × frames, with Marsyas's window and scale."""
    window = np.hamming(FRAME) / FRAME
    spectrum = stft(frames.ravel(), n_fft=FRAME, hop_length=FRAME, window=window, center=False)
    return spectrum.real**2 + spectrum.imag**2 + POWER_FLOOR


def flux(power: np.ndarray) -> np.ndarray:
    """The mean squared change in log power over the largest one; NaN for the first frame."""
    change = np.diff(np.log(power[1:]), prepend=np.nan) ** 2
    return change.sum(axis=0) / (change.max(axis=0) * BINS + POWER_FLOOR)


def frame_features(frames: np.ndarray) -> pd.DataFrame:
    """Frames × 31 features, from the second frame on: flux needs two."""
    power = power_spectrum(frames)
    bins = np.arange(BINS, dtype=float)
    below = spectral_rolloff(S=power, freq=bins, roll_percent=0.9) - 1  # the last bin under 90%
    bands = melspectrogram(S=power, sr=RATE, n_mels=40, fmin=400 / 3, fmax=6855)
    # Marsyas's chroma puts bin k at k / BINS of the rate, not k / FRAME: nearly an octave up.
    chroma = chroma_stft(
        S=power, sr=RATE * FRAME / BINS, tuning=0, norm=None, octwidth=None, base_c=False
    )
    rows = [
        np.diff(frames < 0).sum(axis=1) / FRAME,
        spectral_centroid(S=power, freq=bins) / BINS,
        np.where(below > 1, below / BINS, 1.0),  # Marsyas's search gives up before bin 1
        flux(power),
        mfcc(S=np.log10(bands), n_mfcc=13),
        chroma,
        chroma.max(axis=0) / chroma.mean(axis=0),
        chroma.max(axis=0) / chroma.min(axis=0),
    ]
    return pd.DataFrame(np.vstack(rows).T, columns=FRAME_FEATURES).iloc[1:]


def summarise(frames: pd.DataFrame) -> pd.Series:
    """Four statistics of each column: its running mean and deviation, then those of each."""
    window = frames.rolling(TEXTURE)
    mean, sd = window.mean(), window.std(ddof=0)
    blocks = [mean.mean(), sd.mean(), mean.std(ddof=0), sd.std(ddof=0)]
    named = zip(STATISTICS, blocks, strict=True)
    return pd.concat([block.add_suffix(f".{statistic}") for statistic, block in named])


def clip_features(signal: np.ndarray) -> pd.Series:
    """The 124 features of a 44.1 kHz signal, in the order of the authors' files."""
    frames = sounding_frames(signal)
    if not len(frames) or np.ptp(frames) < SILENT_CLIP:
        raise ValueError("silent")
    if (seconds := (frames.size + FRAME) / RATE) < MIN_SECONDS:
        raise ValueError(f"too short: {seconds:.1f} s of sound, and {MIN_SECONDS} s are needed")
    return summarise(frame_features(frames))


def analyse(path: Path, upsampling: str = "linear") -> tuple[pd.Series, float]:
    """A file's features, and its length in seconds."""
    signal = read_clip(path, upsampling)
    return clip_features(signal), len(signal) / RATE
