"""The steps beyond the paper, added to the table in `malr_utils/reproduce/steps.py`."""

from dataclasses import asdict

import pandas as pd

from malr_crowd.studies import budget, local, ten_crowds, win_map, win_plots
from malr_crowd.studies import consensus as crowds
from malr_crowd.studies.crowds import TWELVE
from malr_crowd.studies.sequences import encoder_table, sequence_table, tractability
from malr_utils.experiments import settings as s
from malr_utils.reproduce import steps as paper
from malr_utils.reproduce.steps import Step


def real_crowds() -> pd.DataFrame:
    return pd.concat([crowds.with_features(), crowds.without_features(TWELVE)], ignore_index=True)


def held_out_crowds() -> tuple[pd.DataFrame, ...]:
    twelve, seven, constants = crowds.nineteen_crowds()
    print("CrowdClassifier, with each family of crowds held out:")
    means = {"twelve": crowds.headline(twelve), "seven": crowds.headline(seven)}
    print(pd.DataFrame(means).round(3).to_string())
    return twelve, seven, constants


# fmt: off
BEYOND_THE_PAPER = (
    Step("crowds", "The methods on ten crowds", ten_crowds.run, writes=("crowds_folds.csv",),
         needs=(*paper.CROWDS, "with_features"), takes=("checkpoints",), slow=True, seed=s.SEED,
         settings=asdict(s.FAIR) | {"folds": s.CROWD_FOLDS, "repeats": s.CROWD_REPEATS}),
    Step("crowds", "The ten crowds' means", ten_crowds.means,
         writes=("crowds.csv",), reads=("crowds_folds",)),
    Step("crowds", "The ten crowds' forest plot", win_plots.forest_figure,
         writes=("crowds.png",), reads=("crowds_folds",)),
    Step("crowds", "The map of who wins", win_map.run, writes=("crowds_map.csv",),
         keys=("kind",), slow=True, seed=s.SEED,
         settings=asdict(s.FAIR) | {"folds": win_map.FOLDS, "repeats": win_map.REPEATS}),
    Step("crowds", "The map's figure", win_plots.map_figure,
         writes=("crowds_map.png",), reads=("crowds_map",)),

    Step("crowd", "CrowdClassifier on real crowds", real_crowds,
         writes=("crowd_real.csv",), needs=(*paper.CROWDS, "crowd"), seed=0),
    Step("crowd", "CrowdClassifier's constants, held out", held_out_crowds,
         writes=("crowd_twelve.csv", "crowd_seven.csv", "crowd_constants.csv"),
         needs=(*paper.CROWDS, "crowd", "with_features"), slow=True, seed=0),
    Step("crowd", "CrowdClassifier on simulated crowds", crowds.simulated_crowds,
         writes=("crowd_simulated.csv",), seed=s.SEED),
    Step("crowd", "CrowdClassifier on varied crowds", crowds.varied_crowds,
         writes=("crowd_varied.csv",), seed=s.SEED),

    Step("budget", "Spending a budget on labels", budget.for_labels,
         writes=("budget_labels.csv",), needs=("crowd",), seed=0),
    Step("budget", "Spending a budget on a classifier", budget.for_classifier,
         writes=("budget_classifier.csv",), needs=("music",), seed=0),

    Step("local", "LocalMALR on simulated crowds", local.on_simulated_crowds,
         writes=("local.csv",), keys=("crowd", "dataset"), datasets=tuple(local.DATASETS),
         takes=("datasets",), settings=asdict(s.SIMULATION), seed=s.SEED),
    Step("local", "LocalMALR on the Turk data",
         lambda datasets: pd.concat(map(local.on_turk, datasets)),
         writes=("local.csv",), keys=("crowd", "dataset"), datasets=paper.CROWDS,
         takes=("datasets",), settings=asdict(s.TURK)),

    Step("sequences", "Whether sequences are tractable", lambda: pd.DataFrame([tractability()]),
         writes=("tractability.csv",), seed=0),
    Step("sequences", "Sequence labelling", sequence_table,
         writes=("sequences.csv",), needs=("ner_mturk",), keys=("method",)),
    Step("sequences", "Sequence labelling with an encoder", encoder_table,
         writes=("sequences.csv",), needs=("ner_mturk",), keys=("method",)),
)
# fmt: on

STEPS = (*paper.EVIDENCE, *BEYOND_THE_PAPER, paper.VERDICTS)  # a verdict reads tractability.csv
