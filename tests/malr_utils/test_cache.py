from dataclasses import replace

from malr_utils import cache
from malr_utils.experiments import settings as s
from malr_utils.experiments import simulation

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
    monkeypatch.setattr(cache, "code_version", lambda: "edited")
    assert count_after() == 4


def test_the_code_version_follows_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    versions = set()
    for source in "a = 1", "a = 2":
        (tmp_path / "module.py").write_text(source)
        versions.add(cache.code_version.__wrapped__())
    assert len(versions) == 2


def test_a_damaged_cache_entry_is_recomputed(tmp_path):
    path = cache.entry(tmp_path, "key")
    cache.store(path, [1, 2, 3])
    path.write_bytes(path.read_bytes()[:-2])
    assert cache.cached(path, lambda: "fresh") == "fresh"
