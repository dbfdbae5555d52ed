"""The figures typed into the docs are the stored ones, and every page of the site builds."""

import re

import pytest

from malr_utils import results
from malr_utils.experiments.table3 import beside_paper
from tools import site

README = (site.ROOT / "README.md").read_text(encoding="utf-8")


def test_readme_table3():
    tables = [beside_paper(results.load("table3"), features) for features in ("lsa", "marsyas")]
    for method in tables[0].index:
        cells = [
            f"{table.loc[method, (part, 'ours')]:.2f} ({table.loc[method, (part, 'paper')]:.2f})"
            for table in tables
            for part in ("train", "test")
        ]
        assert f"| {method} | {' | '.join(cells)} |" in README


def test_readme_verdicts():
    for row in results.load("claims").itertuples():
        assert f"| {row.claim} | {row.verdict} |" in README


def test_readme_headlines():
    for row in results.load("crowd_real").dropna().itertuples():
        assert f"{row.consensus_acc:.1f}" in README and f"{row.test_acc:.1f}" in README


def test_sequence_table():
    page = (site.ROOT / "docs/sequences.md").read_text(encoding="utf-8")
    typed = iter(re.findall(r"\| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|", page))
    for row in results.load("sequences").dropna().itertuples():
        # MA-CRF's last digit depends on the processor, as the page says.
        margin = 0.25 if row.method.startswith("MA-CRF") else 0.0501
        stored = [row.consensus_f1, row.held_out_f1, row.test_f1]
        assert [float(cell) for cell in next(typed)] == pytest.approx(stored, abs=margin)


def test_the_site_builds_with_no_dead_link_or_raw_formula(tmp_path):
    site.build(tmp_path)
    for name in site.PAGES.values():
        page = (tmp_path / name).read_text(encoding="utf-8")
        assert "$$" not in page and "FORMULA" not in page
        for link in re.findall(r'(?:href|src)="(?!\w+:)([^"#]+)', page):
            assert (tmp_path / link).is_file(), f"{name} links to {link}"
    assert (tmp_path / "04_the_model.html").read_text(encoding="utf-8").count("<svg") > 50
