"""The evidence on the paper's claims, and the verdicts."""

import pandas as pd

from malr_crowd.commands.pipeline.run import Reproduction
from malr_crowd.sequences.experiments import sequence_table, tractability
from malr_utils import results
from malr_utils.experiments import sensitivity as sensitivity_experiments
from malr_utils.experiments import settings as s
from malr_utils.experiments import verdicts


def sensitivity(run: Reproduction) -> None:
    if run.can("Sensitivity on the Turk data", "sentiment", "music"):
        tables = [
            sensitivity_experiments.turk_sensitivity(name, run.checkpoints[-1])
            for name in s.CLASS_ORDER
        ]
        results.save(pd.concat(tables), "sensitivity_turk", run.folder)
    names = [name for name, _ in s.PANELS]
    present = run.uci_present("Sensitivity of the simulations", names)
    panels = [panel for panel in s.PANELS if panel[0] in present]
    table = sensitivity_experiments.simulation_sensitivity(panels, run.checkpoints[-1])
    name = "sensitivity_simulation"
    results.save(run.with_earlier(table, name, "dataset", names), name, run.folder)


def sequences(run: Reproduction) -> None:
    results.save(pd.DataFrame([tractability()]), "tractability", run.folder)
    if run.can("Sequence labelling", "ner_mturk"):
        results.save(sequence_table(), "sequences", run.folder)


def claims(run: Reproduction) -> None:
    tables = {name: run.load(name) for name in (*verdicts.INPUTS, verdicts.CHAIN)}
    if absent := [f"{name}.csv" for name, table in tables.items() if table is None]:
        run.not_recomputed.append(f"The verdicts: they need {', '.join(absent)}")
    else:
        results.save(verdicts.claims_table(tables), "claims", run.folder)
        run.recomputed.append("The verdicts, from the tables as they now stand")


STEPS = (sensitivity, sequences, claims)
