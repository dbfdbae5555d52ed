"""Texts as vectors from a pretrained sentence encoder, which is an optional extra."""

import hashlib
import os
import re
import sqlite3
import warnings
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from malr_crowd.labelling import MissingExtra, saved
from malr_utils.files import data_dir
from malr_utils.messages import progress

INSTALL = 'pip install "sentence-transformers>=6", which is the extra "encoder" of malr-utils'
OLDEST_SAFE = 6  # earlier versions of sentence-transformers run the code in a model's folder
# The vector of this sentence tells one encoder from another, whatever their names.
PROBE = "Two of the 3 annotators agreed: it's a naïve film, but GOOD fun!"
SAME_VECTOR = 0.01  # relative distance; processors differ by far less


class Encoder:
    """`name` is a model on Hugging Face, or a folder. Nothing is loaded until it is needed."""

    kind, cache_prefix = "encoder", b""
    batch_size = 256  # texts between writes to the cache

    def __init__(self, name: str | Path, verbose: bool = False) -> None:
        folder = Path(name).expanduser()
        self.name = str(folder.resolve() if str(name) and folder.is_dir() else name)
        # E5's model card asks for this in front of texts that serve as features.
        self.prefix = "query: " if re.search(r"\be5-(small|base|large)", self.name) else ""
        self.probe: np.ndarray | None = None
        self.verbose = verbose

    @property
    def width(self) -> int:
        return len(self._probe_now if self.probe is None else self.probe)

    def fit_transform(self, texts: pd.Series) -> np.ndarray:
        self.probe = self._probe_now
        return self.transform(texts)

    def transform(self, texts: pd.Series) -> np.ndarray:
        codes, unique = pd.factorize(texts)
        return self._vectors(unique.tolist(), np.ones(len(unique), int))[codes].astype(float)

    def _vectors(self, texts: list[str], n_rows: np.ndarray) -> np.ndarray:
        """`n_rows[n]` rows for text n, in single precision: from the cache, or else encoded."""
        self._check_unchanged()
        starts = np.cumsum([0, *n_rows])
        vectors = np.empty((starts[-1], self.width), np.float32)
        by_length = np.argsort([len(text) for text in texts], kind="stable")  # for less padding
        identity = self.cache_prefix + self.name.encode() + (self._probe_now.round(3) + 0).tobytes()
        cache = VectorCache(data_dir() / "features" / "vectors.sqlite", identity)
        batches = range(0, len(texts), self.batch_size)
        for first in progress(batches, "Encoding", unit=" batches") if self.verbose else batches:
            batch = by_length[first : first + self.batch_size]
            known = cache.get({texts[n]: n_rows[n] * self.width for n in batch})
            if new := [texts[n] for n in batch if texts[n] not in known]:
                computed = dict(zip(new, self._encode(new), strict=True))
                cache.put(computed)
                known |= computed
            for n in batch:
                vectors[starts[n] : starts[n + 1]] = known[texts[n]].reshape(-1, self.width)
        return vectors

    def objections(self, texts: pd.Series, vectors: np.ndarray) -> np.ndarray:
        return np.where(texts == "", "blank text", "")

    def _encode(self, texts: list[str]) -> list[np.ndarray]:
        """Each text's rows. Here that is one, for the whole text."""
        vectors = self._network.encode([self.prefix + t for t in texts], show_progress_bar=False)
        return list(np.asarray(vectors, np.float32)[:, None])

    @cached_property
    def _network(self) -> Any:
        return load_network(self.name)

    @cached_property
    def _probe_now(self) -> np.ndarray:
        return self._encode([PROBE])[0].mean(axis=0)

    def _check_unchanged(self) -> None:
        then, now = self.probe, self._probe_now
        if then is not None and (
            then.shape != now.shape
            or np.linalg.norm(now - then) > SAME_VECTOR * np.linalg.norm(then)
        ):
            raise ValueError(
                f"The encoder {self.name!r} gives other vectors than the one that the model was "
                "fitted with. Name a copy of that one with --embed, or fit again."
            )

    def fields(self) -> saved.Fields:
        return {"encoder": self.name, "prefix": self.prefix, "probe": self.probe}

    @classmethod
    def from_fields(cls, fields: saved.Fields) -> Self:
        encoder = cls(fields["encoder"])
        encoder.prefix = saved.names([fields["prefix"]], "prefixes")[0]
        encoder.probe = saved.numbers(fields, "probe", len(fields["probe"]))
        return encoder


def load_network(name: str) -> Any:
    """The pretrained model. One that needs code of its own is refused."""
    if not Path(name).is_dir() and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise ValueError(f"The encoder {name!r} is neither a folder nor a name on Hugging Face.")
    try:
        library = import_module("sentence_transformers")  # so that mypy does not read all PyTorch
    except ImportError as error:
        raise MissingExtra(f"An encoder needs more packages ({error}): {INSTALL}.") from error
    if int((found := version("sentence-transformers")).split(".")[0]) < OLDEST_SAFE:
        raise MissingExtra(f"sentence-transformers {found} is too old: {INSTALL}.")
    offline = os.environ.get("MALR_OFFLINE", "0") not in ("", "0")
    try:
        return library.SentenceTransformer(name, trust_remote_code=False, local_files_only=offline)
    except Exception as error:  # from the network, the hub, or any of the model's files
        cause = " ".join(str(error).split())
        if "trust_remote_code" in cause:
            cause = "it needs code of its own, which is never run here. Choose another."
        raise ValueError(f"Cannot load the encoder {name!r}: {cause}") from error


class VectorCache:
    """Vectors on disk, under a digest of the encoder and the text. Losing it costs only time."""

    def __init__(self, path: Path, identity: bytes) -> None:
        self.path, self.identity, self.works = path, identity, True

    def get(self, sizes: dict[str, int]) -> dict[str, np.ndarray]:
        """The stored numbers of these texts, if there are as many as `sizes` says."""
        by_key = {self._key(text): text for text in sizes}
        query = f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(by_key))})"
        found = {by_key[key]: vector for key, vector in self._run(query, [tuple(by_key)])}
        return {t: np.frombuffer(v, "<f4") for t, v in found.items() if len(v) == 4 * sizes[t]}

    def put(self, vectors: dict[str, np.ndarray]) -> None:
        rows = [(self._key(text), v.astype("<f4").tobytes()) for text, v in vectors.items()]
        self._run("REPLACE INTO vectors VALUES (?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(self.identity + text.encode()).digest()

    def _run(self, query: str, rows: Sequence[tuple[bytes, ...]]) -> list[tuple[bytes, bytes]]:
        if not self.works:
            return []
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
                return [found for row in rows for found in database.execute(query, row)]
        except (sqlite3.Error, OSError) as error:
            self.works = False
            warnings.warn(f"Going on without the cache {self.path}: {error}.", stacklevel=2)
            return []
