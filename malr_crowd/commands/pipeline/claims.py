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
    elif short := [f"{name}.csv" for name in verdicts.INPUTS if not _is_whole(name, tables[name])]:
        note = f"{', '.join(short)} lacks rows"
        if not any(run.missing.values()):
            raise ValueError(f"{note}, so it is damaged or unfinished. Restore it, or delete it.")
        run.not_recomputed.append(f"The verdicts: {note}")
    else:
        results.save(verdicts.claims_table(tables), "claims", run.folder)
        run.recomputed.append("The verdicts, from the tables as they now stand")


def _is_whole(name: str, table: pd.DataFrame) -> bool:
    """A file that was cut at a line's end still parses, and would quietly change the verdicts."""
    if name == "table3":
        rows = table[table["features"].isin(["lsa", "marsyas"])]
        return len(rows) == len(s.CLASS_ORDER) * len(s.TURK_METHODS)
    if name == "sensitivity_turk":
        keys, n_datasets = ["dataset", "variant", "metric", "method"], len(s.CLASS_ORDER)
    else:
        keys, n_datasets = ["dataset", "p_label", "method"], len(s.PANELS)
    # Data sets may differ in their number of repeats, after a quick run that lacked some data.
    sizes = table.groupby(keys).size()
    is_even = (sizes.groupby("dataset").nunique() == 1).all()
    return is_even and len(sizes) == n_datasets * table[keys[1:]].nunique().prod()


STEPS = (sensitivity, sequences, claims)
