import numpy as np
import pandas as pd
import pytest

from malr_utils import results
from malr_utils.experiments import recipes
from malr_utils.experiments.settings import RECOVERED
from malr_utils.features.recipe import PLAIN, Recipe


def test_the_recovered_recipe_is_the_last_that_the_stored_search_kept():
    kept = results.load("recipes").query("kept").iloc[-1]
    assert recipes.describe(RECOVERED).items() <= kept.to_dict().items()


@pytest.mark.needs("sentiment")
def test_the_plain_recipe_is_as_far_as_an_independent_script_found():
    found = recipes.distance(PLAIN)
    assert (found["stems"], round(found["rms"], 3)) == (8703, 0.264)


@pytest.mark.needs("sentiment")
def test_the_search_finds_a_planted_recipe_and_then_stops(monkeypatch):
    planted = Recipe("SMART", keep=("like",), svd_sees="all")
    rows = recipes.our_rows(planted)
    rows += np.random.default_rng(0).normal(0, 0.01, rows.shape)
    monkeypatch.setattr(recipes, "authors_rows", lambda: -rows)
    monkeypatch.setattr(recipes, "_common_words", lambda: ["good", "like"])
    monkeypatch.setattr(
        recipes,
        "every_combination",
        lambda: [Recipe(stemmer="none"), Recipe("SMART", svd_sees="all")],
    )
    tried, left_out = recipes.search_and_check()
    assert len(left_out) == 10 and left_out["rms"].between(0.003, 0.02).all()  # the noise
    assert tried.groupby("stage")["kept"].sum().tolist() == [1, 1, 0]
    expected = pd.Series(recipes.describe(planted))
    assert tried.query("kept").iloc[-1][expected.index].tolist() == expected.tolist()
