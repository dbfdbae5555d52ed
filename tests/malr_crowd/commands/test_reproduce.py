from dataclasses import replace

import pandas as pd
import pytest

from malr_crowd.commands.main import main
from malr_crowd.studies import steps
from malr_utils import results
from malr_utils.reproduce.runner import Run


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    """Runs `malr reproduce` into a scratch folder, with no data at hand."""
    monkeypatch.setenv("MALR_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("MALR_MIRROR", raising=False)
    monkeypatch.delenv("STRICT", raising=False)
    out = tmp_path / "out"
    flags = "--out", str(out), "--force", "--repeats", "1"  # the tests plant tables there
    return lambda *steps: main(["reproduce", *flags, "--only", *steps]), out


def test_offline_it_computes_iris_and_wine_and_redraws_the_rest(reproduce, capsys):
    run, out = reproduce
    assert run("table1", "table2", "table3", "simulation") == 0
    runs = results.load("simulation", out).groupby("dataset")["n_runs"].max()
    assert runs.pop("Iris") == runs.pop("Wine") == 10 and runs.tolist() == [300] * 4
    for name in "table1", "table2":
        pd.testing.assert_frame_equal(results.load(name, out), results.load(name))
    for name in "figure3", "figure4", "figure5":
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    done, not_done = capsys.readouterr().out.split("NOT recomputed")
    assert "Figures 3 and 4 (Iris, Wine)" in done
    assert (
        "Table 3, music (marsyas): needs the music data" in not_done and "MALR_MIRROR" in not_done
    )


def test_with_no_stored_results_it_writes_only_what_it_computed(reproduce, tmp_path, monkeypatch):
    run, out = reproduce
    monkeypatch.setenv("MALR_RESULTS", str(tmp_path / "nothing"))
    assert run("table1", "table2", "table3", "claims") == 0
    assert {path.name for path in out.glob("[!.]*")} == {"table1.csv", "provenance.json"}
    assert results.load("table1", out)["dataset"].tolist() == ["Iris", "Wine"]


def test_strict_makes_missing_data_a_failure(reproduce, monkeypatch, capsys):
    monkeypatch.setenv("STRICT", "1")
    assert reproduce[0]("table1") == 1
    assert "Could not get uci/anneal.data" in capsys.readouterr().err


def test_an_interrupted_run_leaves_earlier_results_whole(reproduce, monkeypatch):
    def interrupt(workers):
        raise KeyboardInterrupt

    run, out = reproduce
    out.mkdir()
    (out / "table1.csv").write_text("earlier\n")
    rows = [replace(step, compute=interrupt) if step.reads else step for step in steps.STEPS]
    monkeypatch.setattr(steps, "STEPS", rows)
    assert run("table1", "table2") == 130
    assert {path.name: path.read_text() for path in out.iterdir()} == {"table1.csv": "earlier\n"}


def test_a_users_own_table_is_not_overwritten(reproduce, capsys):
    out = reproduce[1]
    out.mkdir()
    (out / "table1.csv").write_text("my,table\n1,2\n")
    assert main(["reproduce", "--only", "table1", "--out", str(out)]) == 1
    assert "table1.csv" in capsys.readouterr().err
    assert (out / "table1.csv").read_text() == "my,table\n1,2\n"


def test_help_lists_the_steps(capsys):
    with pytest.raises(SystemExit):
        main(["reproduce", "--help"])
    listed = capsys.readouterr().out
    assert all(step.name in listed for step in steps.STEPS)


def test_a_quick_look_goes_to_its_own_folder(reproduce, tmp_path, monkeypatch):
    monkeypatch.setenv("MALR_RESULTS", str(tmp_path / "results"))
    assert main(["reproduce", "--repeats", "2", "--only", "table1"]) == 0
    assert list((tmp_path / "results").rglob("*.csv")) == [tmp_path / "results/quick/table1.csv"]


def test_without_the_music_data_an_earlier_runs_rows_are_kept(reproduce):
    run, out = reproduce
    earlier = results.load("table3").assign(test_acc=50.0)
    results.save(earlier, "table3", out)
    assert run("table3") == 0
    pd.testing.assert_frame_equal(results.load("table3", out), earlier)


DAMAGE = {
    "empty": lambda text: b"",
    "binary": lambda text: bytes(range(256)),
    "a word": lambda text: b"garbage\n",
    "cut short": lambda text: text[: text.rindex(b",")],
    "merge conflict": lambda text: b"<<<<<<< HEAD\n" + text,
    "semicolons": lambda text: text.replace(b",", b";"),
    "other columns": lambda text: b"a,b\n1,2\n",
    "a word for a number": lambda text: text.rstrip() + b"x\n",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_table_is_named(reproduce, tmp_path, monkeypatch, capsys, damage):
    sound = (results.results_dir() / "workers.csv").read_bytes()
    (tmp_path / "workers.csv").write_bytes(DAMAGE[damage](sound))
    monkeypatch.setenv("MALR_RESULTS", str(tmp_path))
    assert reproduce[0]("table2") == 1
    assert str(tmp_path / "workers.csv") in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "n_lines"), [("table3", 4), ("sensitivity_turk", 113), ("simulation_repeats", 10_790)]
)
def test_no_verdict_is_drawn_from_a_table_cut_at_a_lines_end(reproduce, capsys, name, n_lines):
    run, out = reproduce
    lines = (results.results_dir() / f"{name}.csv").read_bytes().splitlines(keepends=True)
    out.mkdir()
    (out / f"{name}.csv").write_bytes(b"".join(lines[:n_lines]))
    assert run("claims") == 1 and not (out / "claims.csv").exists()
    assert f"{name}.csv lacks rows" in capsys.readouterr().err


def test_whole_tables_give_the_stored_verdicts(reproduce):
    run, out = reproduce
    assert run("claims") == 0
    pd.testing.assert_frame_equal(results.load("claims", out), results.load("claims"))


@pytest.mark.parametrize(
    ("rows", "kept"), [("repeat >= 0", True), ("repeat < 2", False), ("dataset != 'Iris'", False)]
)
def test_only_a_complete_supplement_is_reused(reproduce, monkeypatch, capsys, rows, kept):
    out, ran = reproduce[1], []
    results.save(results.load("supplement_repeats").query(rows), "supplement_repeats", out)
    monkeypatch.setattr(Run, "run", lambda _, chosen: ran.extend(step.title for step in chosen))
    assert main(["reproduce", "--out", str(out), "--force"]) == 0
    assert ("The omitted panels" not in ran) == kept and "Figures 3 and 4" in ran
    assert ("The omitted panels: `make supplement`" in capsys.readouterr().out) == kept
