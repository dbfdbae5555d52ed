"""The article's numbers and tables on ten real crowds and on the map, from `results/`."""

from malr_crowd.studies import ten_crowds, win_map
from malr_crowd.studies.ten_crowds import MEAN, PROTOCOL, SPLIT, mean_over_crowds
from malr_utils.experiments.settings import AUTHORS, GOLD, PRINTED
from malr_utils.results import load
from tools.article.replication import PRIOR
from tools.article.words import fixed, interval, rows, span


def numbers() -> dict:
    return real_crowds() | simulated_crowds()


def real_crowds() -> dict:
    folds = load("crowds_folds")
    leads, whole = ten_crowds.leads(folds), ten_crowds.with_all_answers(folds)
    main = ten_crowds.with_all_answers(leads).set_index(
        ["dataset", "variant", "method", "baseline"]
    )
    means = main.loc[MEAN]
    assert (means["low"] < 0).all() and (means["high"] > 0).all(), "The text finds no clear lead."
    cells = means.loc[PROTOCOL].apply(interval, axis=1).unstack("method", sort=False)
    accuracy = whole.pivot_table("test_acc", "dataset", ["variant", "method"])
    scores = accuracy[PROTOCOL]
    behind = scores.rsub(scores.drop(columns=GOLD).max(axis=1), axis=0).max()
    scarce = leads.query("method == @AUTHORS and answers_per_item == 1")
    scarce = scarce.set_index(["dataset", "baseline"]).apply(interval, axis=1)
    first = whole.query("method != @GOLD and repeat == 0").pivot_table(
        "test_acc", "dataset", "variant"
    )
    return {
        "mean_leads": rows(cells[[AUTHORS, PRINTED]]),
        "mean_lead": cells[AUTHORS].to_dict(),
        "lead_range": span(scores[AUTHORS] - scores[PRIOR]),
        "crowd": {
            ten_crowds.title(name): row
            for name, *row in rows(scores[["MVsoft", PRIOR, AUTHORS, GOLD]].map(fixed))
        },
        "room": fixed((scores[GOLD] - scores[AUTHORS]).mean()),
        "splitting": (accuracy[SPLIT] - scores).apply(mean_over_crowds).map(interval).to_dict(),
        "one_answer": {"mean": scarce[MEAN].to_dict(), "music": scarce["music"].to_dict()},
        "tuning": interval(mean_over_crowds(first[PROTOCOL] - first["σ = 2"])),
        "behind": behind.map(fixed, decimals=0).to_dict(),
    }


def simulated_crowds() -> dict:
    cells = win_map.leads(load("crowds_map"))
    lead = cells.set_index(["kind", "rival", "classes", "answers_each"]).sort_index()["difference"]
    guessing, mild, strong = (
        lead[kind] for kind in ("guessing", "mild shared bias", "strong shared bias")
    )
    return {
        "over_vote": span(guessing["MVsoft"], 0),
        "over_plain": fixed(guessing["Raykar, no prior"].max(), 0),
        "from_prior": fixed(guessing["Raykar, prior 1"].abs().max()),
        "mild_loss": fixed(-mild["Raykar, no prior"].min(), 0),
        "strong_loss": span(-strong["Raykar, no prior"], 0),
        "corner": strong[:, 10, 5].map(fixed, sign="+").to_dict(),
    }
