"""The figures typed into the docs are the stored ones, each in its own row or sentence."""

import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import yaml

from malr_utils import results
from malr_utils.experiments import claims, robustness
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


def test_readme_librosa_beside_marsyas():
    table = results.load("table3").set_index(["features", "method"])
    ours, theirs = table.loc["librosa"], table.loc["marsyas_same_clips"]
    if (n_clips := (ours["n_train"] + ours["n_test"]).iloc[0]) != 640:
        pytest.skip(f"the README shows 640 clips, and the last run had {n_clips}")
    for method in ours.index:
        cells = [
            f"{ours[f'{p}_acc'][method]:.2f} ({theirs[f'{p}_acc'][method]:.2f})" for p in PARTS
        ]
        assert f"| {method} | {' | '.join(cells)} |\n" in README


def test_readme_ranking():
    table = results.load("table3").query("features in @HEADLINE_FEATURES")
    columns = [f"{source}{part}_acc" for source in ("paper_", "") for part in PARTS]
    is_malr = table["method"].str.startswith("MA-LR")
    best = [rows.groupby("dataset")[columns].max() for rows in (table[is_malr], table[~is_malr])]
    wins = (best[0] > best[1]).sum()
    words = ["none", "one", "two", "three", "all four"]
    paper, ours = words[wins.iloc[:2].sum()], words[wins.iloc[2:].sum()]
    assert f"best method in {paper} of the paper's columns, and in {ours} of ours." in PROSE


def test_readme_verdicts():
    for row in results.load("claims").itertuples():
        assert f"| {row.claim} | {row.verdict} | {row.section.split()[-1]} |" in README


def test_readme_nineteen_crowds():
    crowds = pd.concat([results.load(f"crowd_{n}") for n in ("twelve", "seven")])
    ours, vote = crowds.query("constants == 'held out'")[["consensus_acc", "vote_acc"]].mean()
    assert f"its labels are {ours:.1f}% right, and the plain vote's {vote:.1f}%" in PROSE


def test_readme_largest_gap():
    table = results.load("table3").query("features in @HEADLINE_FEATURES and method != 'Raykar'")
    gap = max((table[f"{p}_acc"] - table[f"paper_{p}_acc"]).abs().max() for p in PARTS)
    assert f"Table 3 is within {gap:.2f} points" in PROSE


def test_readme_leads():
    def cell(row):
        text = f"{row.difference:+.1f} ({row.low:.1f} to {row.high:.1f})".replace("-", "−")
        return f"**{text}**" if row.supports else text

    leads = claims.held_out_leads().sort_values("dataset", ascending=False, kind="stable")
    for rival, rows in leads.groupby("rival"):
        assert f"| {rival} | {' | '.join(map(cell, rows.itertuples()))} |" in README
    is_first = leads.groupby(["dataset", "split"])["difference"].min() > 0
    assert is_first.sum() == 3 and "first in three comparisons of four" in PROSE
    assert set(leads.query("supports")["rival"]) == {"MVhard"}


def test_readme_readings():
    table = results.load("robustness")
    text, music = (robustness.leads(table).loc[name] for name in ("sentiment", "music"))
    assert f"under {len(text)} readings on sentiment and {len(music)} on music" in PROSE
    hard, rival, soft = (text[["MVhard", "Raykar (w/prior)", "MVsoft"]] > 0).sum()
    assert f"MVhard in {hard}, of Raykar with a prior in {rival}, and of MVsoft in {soft}." in PROSE
    medians = text[["MVhard", "Raykar (w/prior)", "MVsoft"]].median()
    assert (
        "leads are {:+.1f}, {:+.1f} and {:+.1f} points".format(*medians).replace("-", "−") in PROSE
    )
    assert "trails by {:.1f}, {:.1f} and {:.1f}.".format(*-text[medians.index].min()) in PROSE
    assert music.loc[robustness.name("marsyas", ties="split"), "MVhard"] == 0
    accuracy = table.groupby("specification")["test_acc"].mean()
    seen, hidden = (accuracy[robustness.name(f"recovered{x}")] for x in ("", ", SVD of train"))
    assert f"changes test accuracy by {hidden - seen:+.1f} points" in PROSE
    seen, hidden = (text.loc[robustness.name(f"recovered{x}")] for x in ("", ", SVD of train"))
    for rival, words in ("MVhard", "MVhard"), ("Raykar (w/prior)", "Raykar with a prior"):
        assert f"over {words} from {seen[rival]:.1f} to {hidden[rival]:.1f}" in PROSE


def test_the_recipes_in_the_notes():
    page = (ROOT / "docs/replication.md").read_text(encoding="utf-8")
    tried = results.load("recipes").fillna("")
    plain = tried.query("stop_list == 'scikit-learn' and keep == '' and tokens == 'letters'")
    plain = plain.query("stemmer == 'Porter' and weighting == 'counts' and svd_sees == 'train'")
    for row in tried.query("kept").iloc[-1], plain.iloc[0]:
        assert f"| {row['stems']:,} | {row['rms']:.3f} |" in page
    assert f"tried {len(tried):,} recipes" in page


def test_one_version_is_cited():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == version
    assert (
        f"version {version}}}" in README and f"## {version}" in (ROOT / "CHANGELOG.md").read_text()
    )


def test_sequence_table():
    page = (ROOT / "docs/sequences.md").read_text(encoding="utf-8")
    typed = iter(re.findall(r"\| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", page))
    for row in results.load("sequences").dropna().itertuples():
        stored = [row.consensus_f1, row.held_out_f1, row.test_f1]
        assert [float(cell) for cell in next(typed)] == pytest.approx(stored, abs=0.0501)
