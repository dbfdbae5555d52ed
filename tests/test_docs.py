"""The figures typed into the docs are the stored ones, each in its own row or sentence."""

import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml

from malr_crowd.commands.main import main
from malr_crowd.studies import ten_crowds
from malr_utils import results
from malr_utils.data import fetch
from malr_utils.experiments.settings import HEADLINE_FEATURES
from malr_utils.experiments.table3 import beside_paper

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")
PROSE = " ".join(README.split())
PARTS = ("train", "test")


def test_readme_table3():
    tables = [beside_paper(results.load("table3"), features) for features in HEADLINE_FEATURES]
    for method in tables[0].index:
        cells = [
            f"{table.loc[method, (part, 'ours')]:.2f} ({table.loc[method, (part, 'paper')]:.2f})"
            for table in tables
            for part in PARTS
        ]
        assert f"| {method} | {' | '.join(cells)} |" in README


def test_readme_nineteen_crowds():
    crowds = pd.concat([results.load(f"crowd_{n}") for n in ("twelve", "seven")])
    ours, vote = crowds.query("constants == 'held out'")[["consensus_acc", "vote_acc"]].mean()
    assert f"the right label {ours:.1f}% of the time, and a plain vote {vote:.1f}%" in PROSE


def test_readme_largest_gap():
    table = results.load("table3").query("features in @HEADLINE_FEATURES")
    table = table[~table["method"].isin(["Raykar", "MA-LR"])]
    gap = max((table[f"{p}_acc"] - table[f"paper_{p}_acc"]).abs().max() for p in PARTS)
    assert f"Four rows are within {gap:.2f} points" in PROSE


def test_readme_finding():
    leads = ten_crowds.leads(ten_crowds.with_all_answers(results.load("crowds_folds")))
    means = leads[leads["dataset"] == ten_crowds.MEAN]
    assert (means["low"] < 0).all() and (means["high"] > 0).all()
    assert "no average difference between MA-LR and the vote or Raykar's model" in PROSE


@pytest.mark.needs("music")
def test_readme_example(tmp_path, capsys):
    words = re.search(r"^malr (fit .*) out$", README, re.MULTILINE)[1].split()
    words = [str(fetch(word[5:])) if word.startswith("data/") else word for word in words]
    assert main([*words, str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    for part in re.split(r"…|\n", re.search(r"```text\n(.*?)```", README, re.DOTALL)[1]):
        assert part in printed


def test_the_recipes_in_the_notes():
    page = (ROOT / "docs/replication.md").read_text(encoding="utf-8")
    tried = results.load("recipes").fillna("")
    plain = tried.query("stop_list == 'scikit-learn' and keep == '' and tokens == 'letters'")
    plain = plain.query("stemmer == 'Porter' and weighting == 'counts' and svd_sees == 'train'")
    for row in tried.query("kept").iloc[-1], plain.iloc[0]:
        assert f"| {row['stems']:,} | {row['rms']:.3f} |" in page
    assert f"tried {len(tried):,} recipes" in page
    assert (
        f"left out was {(results.load('recipes_left_out')['rms'] ** 2).mean() ** 0.5:.3f}" in page
    )


def test_one_version_is_cited():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == version
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()


def test_sequence_table():
    page = (ROOT / "docs/sequences.md").read_text(encoding="utf-8")
    typed = iter(re.findall(r"\| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", page))
    for row in results.load("sequences").dropna().itertuples():
        stored = [row.consensus_f1, row.held_out_f1, row.test_f1]
        assert [float(cell) for cell in next(typed)] == pytest.approx(stored, abs=0.0501)
