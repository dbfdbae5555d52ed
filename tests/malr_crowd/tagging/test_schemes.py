"""Entities in BIOES, BILOU and BMES, against the schemes' own grammar."""

import re

import numpy as np
import pytest

from malr_crowd.agreement import tag_agreement
from malr_crowd.tagging.conll import looks_like_conll, read_conll
from malr_crowd.tagging.text import TaggedText


@pytest.mark.parametrize("prefixes", ["BIES", "BILU", "BMES"])
def test_strict_entities_are_opened_and_closed(prefixes):
    tags = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in "XY")]
    sentence = np.random.default_rng(0).choice(tags, 3_000).tolist()
    grammar = r"{3}-. |{0}-(.) ({1}-\1 )*{2}-\1 ".format(*prefixes)
    line = "".join(f"{tag:<4}" for tag in sentence)
    expected = [(m.start() // 4, m.end() // 4 - 1) for m in re.finditer(grammar, line)]
    found = TaggedText.from_tags([sentence], {"ann": [sentence]}).entities(strict=True)
    assert list(zip(found["start"], found["end"], strict=True)) == expected


@pytest.mark.parametrize("kind", ["", "-LOC"])
def test_bmes_is_read(tmp_path, kind):
    lines = [f"字 {ann}{kind} {bo}{kind}" for ann, bo in zip("BMESBE", "BMESSS", strict=True)]
    (tmp_path / "a.txt").write_text("\n\n".join(["\n".join(lines)] * 2), "utf-8")
    assert looks_like_conll(tmp_path / "a.txt")
    summary = tag_agreement(read_conll(tmp_path / "a.txt")).summary
    assert summary.loc["f1_spans", "value"] == pytest.approx(2 * 2 / (3 + 4))
