"""The article's numbers and tables on the paper's own data, from `results/`."""

import pandas as pd

from malr_utils.experiments import claims, robustness
from malr_utils.experiments.settings import AUTHORS, COMMONEST, GOLD, NOISE, PRINTED
from malr_utils.results import load
from tools.article.words import fixed, interval, rows, span

PRIOR = "Raykar (w/prior)"
ACCURACIES = ["train_acc", "test_acc"]


def numbers() -> dict:
    return data() | table3() | verdicts() | simulations() | leads() | readings()


def data() -> dict:
    uci = load("table1").set_index("dataset")
    sizes = [x + size for size in ("instances", "features", "classes") for x in ("", "paper_")]
    workers = (
        load("table2")
        .set_index("statistic")
        .rename(index=lambda name: name.replace("std", "standard deviation").capitalize())
    )
    workers = workers[["sentiment", "paper_sentiment", "music", "paper_music"]]
    recipes, spearman = load("recipes"), load("audio_agreement")["spearman"]
    recovered = recipes.query("kept").iloc[-1]
    return {
        "uci": rows(uci[sizes].map(fixed, decimals=0)),
        "workers": rows(workers.map(lambda value: fixed(value, 2).removesuffix(".00"))),
        "recipes": fixed(len(recipes), 0),
        "recipe_gap": fixed(recovered["rms"], 3),
        "recipe_gap_left_out": fixed((load("recipes_left_out")["rms"] ** 2).mean() ** 0.5, 3),
        "stems": fixed(recovered["stems"], 0),
        "audio_median": fixed(spearman.median(), 4),
        "audio_close": int((spearman >= 0.8).sum()),
    }


def table3() -> dict:
    table = load("table3").set_index(["features", "method"])
    blocks = {"sentiment": table.loc["lsa_recovered"], "music": table.loc["marsyas"]}
    columns = [x + part for part in ACCURACIES for x in ("", "paper_")]
    both = pd.concat({name: block[columns] for name, block in blocks.items()}, axis=1)
    gaps = (both.iloc[:, ::2] - both.iloc[:, 1::2].to_numpy()).abs().drop([PRINTED, "Raykar"])
    librosa, marsyas = table.loc["librosa"], table.loc["marsyas_same_clips"]
    audio = pd.concat([block[part] for part in ACCURACIES for block in (librosa, marsyas)], axis=1)
    plain, sizes = blocks["music"].loc["Raykar"], librosa.iloc[0]
    on_gold = load("table3_wins").set_index(["dataset", "method", "metric"])["accuracy"]
    return {
        "table3": rows(both.map(fixed, decimals=2)),
        "gap": fixed(gaps.max(axis=None), 2),
        "first_in": int((claims.ranking(load("table3"))["best here"] == "MA-LR").sum()),
        "cell": {
            name: block.select_dtypes(float).map(fixed, decimals=2).to_dict("index")
            for name, block in blocks.items()
        },
        "pop": [round(plain[f"paper_{x}_acc"] * plain[f"n_{x}"] / 100) for x in ("train", "test")],
        "sentiment_on_gold": fixed(on_gold["sentiment", GOLD, "test_acc"], 2),
        "librosa": rows(audio.map(fixed, decimals=2)),
        "librosa_gap": fixed((librosa[ACCURACIES] - marsyas[ACCURACIES]).abs().max(axis=None), 2),
        "clips": [int(sizes["n_train"]), int(sizes["n_test"])],
    }


def verdicts() -> dict:
    evidence = claims.comparisons({name: load(name) for name in claims.INPUTS})
    table = load("claims").set_index("claim")
    counts = pd.DataFrame(
        [(e["supports"].sum(), e["contradicts"].sum(), len(e)) for e in evidence.values()],
        table.index,
    )
    counts[2] -= counts[0] + counts[1]
    counts = counts.astype(str)
    counts.loc[table.index.str.startswith("9")] = "–"  # settled by a computation, not by counts
    rules = table.filter(like="verdict")
    growth = evidence["3"].query("metric == 'test_acc'").set_index("dataset")
    detectable = evidence["8"].query("metric == 'test_acc'").groupby("dataset")["detectable"].mean()
    chain, taggers = load("tractability").iloc[0], load("sequences").set_index("method")["test_f1"]
    return {
        "claims": rows(counts.assign(verdict=table["verdict"])),
        "rules": rows(rules[rules.nunique(axis=1) > 1]),
        "hurt": fixed(-evidence["2"]["difference"].min()),
        "growth": growth.apply(interval, axis=1).to_dict(),
        "detectable": detectable.map(fixed).to_dict(),
        "chain": {
            name: fixed(chain[name], 0)
            for name in ("n_cases", "length", "n_tags", "forward_backward_terms")
        },
        "taggers": taggers.map(fixed).to_dict(),
    }


def simulations() -> dict:
    points = pd.concat(
        [load("simulation"), load("supplement")], keys=["shown", "omitted"], names=["part"]
    )
    points = points.query("metric == 'test_acc'")
    means = points.pivot_table("mean", ["part", "simulator", "dataset", "p_label"], "method")
    ahead = (means[AUTHORS] > means["Raykar"]).groupby(["part", "simulator"]).agg(["sum", "size"])
    assert means.loc[("shown", NOISE)].mean().idxmax() == "Raykar", "The text names this winner."
    levels = load("simulation_references").set_index(["dataset", "method", "metric"])
    level = levels["mean"]["Parkinsons", COMMONEST, "test_acc"]
    parkinsons = points.loc["shown"].query("dataset == 'Parkinsons'")["mean"]
    starts = load("raykar_start").query("dataset == 'Annealing' and p_label == 0.2")
    starts = starts.set_index("method")["mean"]
    return {
        "ahead": {", ".join(key): f"{wins} of the {n}" for key, wins, n in ahead.itertuples()},
        "parkinsons": [fixed(level), f"{(parkinsons < level).sum()} of the {len(parkinsons)}"],
        "annealing": span(starts[AUTHORS] - starts.filter(regex="shares|hard"), 0),
    }


def leads() -> dict:
    table = claims.held_out_leads().sort_values("dataset", ascending=False, kind="stable")
    kept = table.query("p_holm < 0.05")
    assert {*zip(kept["dataset"], kept["rival"], strict=True)} == {("sentiment", "MVhard")}
    marks = table["p_value"].lt(0.05).astype(int) + table["p_holm"].lt(0.05)
    table["cell"] = table.apply(interval, axis=1) + marks.map({0: "", 1: " *", 2: " **"})
    cells = table.pivot_table("cell", "rival", ["dataset", "split"], "first", sort=False)
    return {"leads": rows(cells), "leads_ahead": int((table["difference"] > 0).sum())}


def readings() -> dict:
    table = load("robustness")
    lead = robustness.leads(table)
    text, music = lead.loc["sentiment"], lead.loc["music"]
    counting = [
        robustness.name(n) for n, r in robustness.RECIPES.items() if r.weighting == "counts"
    ]
    reached = table.query("method == @AUTHORS and specification in @counting")
    worst = table.query("method == 'Raykar'").groupby("dataset")["test_acc"].min()
    changes = {"scaled": {"scaling": "standardised"}, "by_item": {"rows": "item"}}
    return {
        "readings": [len(text), len(music)],
        "ahead_in": {rival: int(n) for rival, n in (text > 0).sum().items()},
        "first_of_all": int((text > 0).all(axis=1).sum()),
        "counting": [len(counting), span(reached["train_acc"], 2), span(reached["test_acc"], 2)],
        "hidden": fixed(text[PRIOR][robustness.name("recovered, SVD of train")]),
        "raykar_worst": worst.map(fixed, decimals=0).to_dict(),
        "music_lead": {
            name: fixed(music[PRIOR][robustness.name("marsyas", **change)], sign="+")
            for name, change in changes.items()
        },
    }
