"""The runner, on a small table of made-up steps."""

import argparse
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version

import pandas as pd
import pytest

from malr_utils import results
from malr_utils.data.registry import REGISTRY, DataUnavailable
from malr_utils.files import sha256
from malr_utils.reproduce import command
from malr_utils.reproduce.steps import Step
from malr_utils.reproduce.store import Skipped


def scores(datasets, repeats):
    return pd.DataFrame({"dataset": datasets, "score": repeats})


def total(table):
    return pd.DataFrame({"n": [len(table)], "total": table["score"].sum()})


SCORES = Step(
    "scores",
    "Scores",
    scores,
    ("scores.csv",),
    datasets=("Wine", "music", "Iris"),
    takes=("datasets", "repeats"),
    settings={"folds": 3},
    seed=7,
)
TOTAL = Step("total", "Total", total, ("total.csv",), reads=("scores",))


@pytest.fixture
def missing(monkeypatch):
    """The data that a test wants to be missing. Nothing is fetched."""
    missing = {}
    monkeypatch.setattr(command, "find_missing", lambda needs: missing)
    monkeypatch.delenv("STRICT", raising=False)
    return missing


@pytest.fixture
def run(tmp_path, monkeypatch, missing):
    monkeypatch.setenv("MALR_RESULTS", str(tmp_path / "results"))

    def run(flags="", steps=(SCORES, TOTAL), out=tmp_path / "results"):
        command.add_flags(parser := argparse.ArgumentParser(), steps)
        command.reproduce(steps, parser.parse_args([*flags.split(), "--out", str(out)]))
        return out

    return run


def rows(folder):
    return results.load("scores", folder).to_numpy().tolist()


def record(folder):
    return json.loads((folder / "provenance.json").read_text())


def test_one_data_set_is_rerun_in_its_place_and_what_reads_it_follows(run):
    run()
    out = run("--dataset MUSIC --repeats 1")
    assert rows(out) == [["Wine", 30], ["music", 1], ["Iris", 30]]
    assert results.load("total", out)["total"].item() == 61
    with pytest.raises(ValueError, match="Irish.*Wine, music"):
        run("--datasets Irish")


def test_a_part_that_was_never_stored_takes_its_place_in_the_table_of_steps(run):
    run("--datasets music Iris")
    assert rows(run("--datasets Wine music --repeats 1")) == [
        ["Wine", 1],
        ["music", 1],
        ["Iris", 30],
    ]


def test_missing_data_keeps_its_stored_rows_and_their_record(run, missing, tmp_path, capsys):
    before = record(run())
    missing["music"] = DataUnavailable("Could not get it.")
    out = run("--repeats 2", out=tmp_path / "elsewhere")
    assert rows(out) == [["Wine", 2], ["music", 30], ["Iris", 2]]
    assert record(out)["Scores (music)"] == before["Scores (music)"]
    assert record(out)["Scores (Iris)"]["settings"] == {"folds": 3, "repeats": 2}
    assert "Scores (music): needs the music data" in capsys.readouterr().out


def test_the_record_names_its_sources_and_nothing_that_varies_between_runs(run, tmp_path):
    first, second = run(), run(out=tmp_path / "elsewhere")
    assert (first / "provenance.json").read_bytes() == (second / "provenance.json").read_bytes()
    music = record(first)["Scores (music)"]
    assert music["data_sha256"] == {
        name: file.sha256 for name, file in REGISTRY.items() if name.startswith("music/")
    }
    assert music["seed"] == 7 and music["libraries"]["pandas"] == pd.__version__
    assert music["version"] == version("malr-utils")
    assert record(first)["Total"]["reads"] == {"scores.csv": sha256(first / "scores.csv")}


def test_a_step_says_which_of_its_tables_were_stored(run, capsys):
    run("--only total")
    assert "Total: needs scores.csv" in capsys.readouterr().out
    run()
    assert "  Total\n" in capsys.readouterr().out
    run("--only total")
    assert "Total, from the stored scores.csv" in capsys.readouterr().out


def test_a_bug_in_a_step_is_not_blamed_on_the_table_that_it_read(run):
    run()
    with pytest.raises(KeyError, match="mistyped"):
        run("--only total", [replace(TOTAL, compute=lambda table: table["mistyped"])])


def test_a_whole_run_rebuilds_a_damaged_table_and_a_partial_one_names_it(run):
    path = run() / "scores.csv"
    path.write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match=f"{path} is damaged.*dataset"):
        run("--datasets Iris --force")
    assert len(rows(run("--force"))) == 3


def test_a_step_with_nothing_to_do_hands_on_its_stored_table(run, tmp_path):
    def skip(**_):
        raise Skipped("not today")

    stored = run()
    out = run(steps=[replace(SCORES, compute=skip), TOTAL], out=tmp_path / "elsewhere")
    assert rows(out) == rows(stored) and record(out) == record(stored)


@pytest.mark.parametrize("name", ["scores.csv", "provenance.json"])
def test_a_users_own_file_is_refused_before_any_work_and_replaced_only_by_force(
    run, tmp_path, name
):
    (out := tmp_path / "mine").mkdir()
    (out / name).write_text("{}")
    with pytest.raises(ValueError, match=f"{name}.*--force"):
        run(steps=[replace(SCORES, compute=lambda **_: 1 / 0)], out=out)
    assert [path.read_text() for path in out.iterdir()] == ["{}"]
    assert len(rows(run("--force", out=out))) == 3


def test_a_table_stays_protected_through_runs_that_do_not_write_it(run):
    out = run()
    run("--only total")
    run("--only scores")
    (out / "total.csv").write_text("my,notes\n1,2\n")
    run("--only scores")
    with pytest.raises(ValueError, match="total.csv.*--force"):
        run()
    assert (out / "total.csv").read_text() == "my,notes\n1,2\n"


def test_two_runs_at_once_into_one_folder_keep_each_others_rows(run, caplog):
    both_computing = threading.Barrier(2)

    def meet(datasets, repeats):
        with suppress(threading.BrokenBarrierError):  # as it should be: they took turns
            both_computing.wait(timeout=1)
        return scores(datasets, repeats)

    steps = [replace(SCORES, compute=meet)]
    with ThreadPoolExecutor() as pool:
        out, _ = pool.map(lambda name: run(f"--datasets {name}", steps), ["Iris", "Wine"])
    assert "Waiting" in caplog.text
    assert sorted(rows(out)) == [["Iris", 30], ["Wine", 30]]
    assert set(record(out)) == {"Scores (Iris)", "Scores (Wine)"}
