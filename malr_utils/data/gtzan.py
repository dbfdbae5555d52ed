"""GTZAN's audio: the 100-clip sample, the full archive, or a user's own copy."""

import hashlib
import os
import re
import shutil
import tarfile
from pathlib import Path, PurePosixPath

from malr_utils.data.registry import DataUnavailable, Remote, fetch, fetch_all
from malr_utils.files import atomic, sha256
from malr_utils.messages import progress

FULL = "full"
N_CLIPS = 1_000
_HOST = "https://huggingface.co/datasets"
ARCHIVES = (  # AU first: the WAV edition's jazz.00054 is reported to be corrupt
    Remote(
        "gtzan/full_au.tar.gz",
        "74a8901dfdd256ac13cc6cd529f36aaa156a4d304447f970c4dc87d7cb3fd957",
        (f"{_HOST}/qiuqiangkong/gtzan/resolve/9df3f542ce11be457c4d4eeb81d9755349f72012/genres.tar.gz",),
    ),
    Remote(
        "gtzan/full_wav.tar.gz",
        "b28cc067ff6199bd826f5d1a6931458586d64acae7f44b2e882b7a97af057531",
        (f"{_HOST}/marsyas/gtzan/resolve/d2146561ecc7df707d9e6b8318885fe6a39668a2/data/genres.tar.gz",),
    ),
)  # fmt: skip
FORMATS = ("wav", "au", "flac", "mp3")  # best first
_GENRES = "blues|classical|country|disco|hiphop|jazz|metal|pop|reggae|rock"
# Suffixes may repeat, because converters make names like blues.00000.au.wav.
_CLIP = re.compile(rf"({_GENRES})[._-]?(000[0-9][0-9])(?:\.({'|'.join(FORMATS)}))+")

Clips = dict[str, list[Path]]  # from a clip's name, such as "blues.00000", to its copies


def sample_clips() -> Clips:
    """Ten clips of each genre."""
    return {path.stem: [path] for path in fetch_all("gtzan/genres/")}


def find_clips(folder: str | Path) -> Clips:
    """The clips anywhere under `folder`, known by their file names; the best format first."""
    if not str(folder) or not (root := Path(folder).expanduser()).is_dir():
        raise ValueError(
            f"{str(folder)!r} is not a folder. Give a folder of GTZAN clips (unpack an archive "
            f'first), or "{FULL}" to download them.'
        )
    found, visited = [], set()
    for parent, children, names in os.walk(root, followlinks=True):
        children.sort()
        if (real := os.path.realpath(parent)) in visited:  # links may form a loop
            children.clear()
            continue
        visited.add(real)
        for name in names:
            if match := _CLIP.fullmatch(name.lower()):
                genre, number, suffix = match.groups()
                found.append((f"{genre}.{number}", FORMATS.index(suffix), Path(parent, name)))
    if not found:
        raise ValueError(
            f"There are no GTZAN clips under {root}. They have names like blues.00000.wav, "
            f"in one of these formats: {', '.join(FORMATS)}."
        )
    clips: Clips = {}
    for clip, _, path in sorted(found):
        clips.setdefault(clip, []).append(path)
    return clips


def checksum(clips: Clips) -> str:
    """One SHA-256 for all the clips: that of their files' SHA-256s, in the order of their names."""
    readable = [path for paths in clips.values() for path in paths if os.access(path, os.R_OK)]
    return hashlib.sha256("".join(map(sha256, readable)).encode()).hexdigest()


def fetch_full() -> Path:
    """The folder of all the clips, from the first archive to be had; one at hand goes first."""
    failures = []
    for archive in sorted(ARCHIVES, key=lambda archive: not archive.is_at_hand()):
        try:
            path = fetch(archive)
        except DataUnavailable as error:
            failures.append(error)
        else:
            return _unpack(path, path.with_name(path.name.removesuffix(".tar.gz")))
    details = [*(failure.details for failure in failures), "Either archive of GTZAN would do."]
    raise DataUnavailable("\n".join(failure.cause for failure in failures), "\n\n".join(details))


def _unpack(archive: Path, folder: Path) -> Path:
    """Copy out the clips that are not there yet. No member's own path or link is ever followed."""
    with tarfile.open(archive, "r|gz") as tar:
        members = (m for m in tar if m.isfile() and _CLIP.fullmatch(PurePosixPath(m.name).name))
        for member in progress(members, "Unpacking GTZAN", total=N_CLIPS, unit="clip"):
            target = folder / PurePosixPath(member.name).name
            is_there = target.is_file() and target.stat().st_size == member.size
            if not is_there and (content := tar.extractfile(member)):
                with atomic(target) as scratch, scratch.open("wb") as file:
                    shutil.copyfileobj(content, file)
    return folder
