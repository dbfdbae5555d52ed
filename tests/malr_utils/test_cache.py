import shutil
from dataclasses import replace

from malr_utils import cache
from malr_utils.experiments import settings as s
from malr_utils.experiments import simulation
from malr_utils.features import audio, audio_batch, text

IRIS = ("Iris", s.NOISE)
SMALL = {"panels": [IRIS], "repeats": 2, "p_labels": [0.3], "methods": ["MVsoft", "MA-LR"]}


def test_checkpoints_are_not_reused_after_any_change(tmp_path, monkeypatch):
    def count_after(**changes):
        simulation.run_grid(**SMALL | {"repeats": 1} | changes, checkpoints=tmp_path, n_jobs=1)
        return len(list(tmp_path.iterdir()))

    assert count_after() == count_after() == 1
    assert count_after(settings=replace(s.SIMULATION, rounds=2)) == 2
    X, y = simulation.load_numbers("Iris")
    monkeypatch.setattr(simulation, "load_numbers", lambda _: (X + 1, y))
    assert count_after() == 3
    monkeypatch.setattr(cache, "code_version", lambda source: "edited")
    assert count_after() == 4


def test_a_damaged_cache_entry_is_recomputed(tmp_path):
    path = cache.entry(tmp_path, "key")
    cache.store(path, [1, 2, 3])
    path.write_bytes(path.read_bytes()[:-2])
    assert cache.cached(path, lambda: "fresh") == "fresh"


def test_an_edit_discards_only_the_results_that_depend_on_it(tmp_path, monkeypatch):
    package, computed = shutil.copytree(cache.PACKAGE, tmp_path / "malr_utils"), []
    monkeypatch.setenv("MALR_DATA", str(tmp_path))
    monkeypatch.setattr(cache, "PACKAGE", package)
    monkeypatch.setattr(cache, "code_version", cache.code_version.__wrapped__)
    monkeypatch.setattr(audio, "__file__", str(package / "features/audio.py"))
    monkeypatch.setattr(text, "__file__", str(package / "features/text.py"))
    monkeypatch.setattr(audio, "analyse", lambda *_: computed.append("audio") or ([0] * 124, 30))
    monkeypatch.setattr(text, "lsa_directions", lambda *_: computed.append("lsa") or [[1], [0]])
    (tmp_path / "clip.wav").touch()

    def recomputed_after(*edited):
        for name in edited:
            (package / name).write_text("edited = True")
        computed.clear()
        audio_batch.extract_features({"clip": [tmp_path / "clip.wav"]})
        text.lsa_features(["good", "bad"], ["good"], 1)
        cache.cached(cache.entry(tmp_path), lambda: computed.append("checkpoint") or 1)
        return computed

    assert recomputed_after() == ["audio", "lsa", "checkpoint"]
    assert recomputed_after("models/malr.py", "plots/audio.py") == ["checkpoint"]
    assert recomputed_after("features/audio.py") == ["audio", "checkpoint"]
    assert recomputed_after("features/text.py") == ["lsa", "checkpoint"]
