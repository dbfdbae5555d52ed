"""Whether reliability that depends on the item helps."""

import pandas as pd

from malr_crowd.commands.pipeline.run import Reproduction
from malr_crowd.reliability import experiments
from malr_utils import results


def local(run: Reproduction) -> None:
    present = run.uci_present("LocalMALR on simulated crowds", experiments.DATASETS)
    tables = [experiments.on_simulated_crowds(present)]
    if run.can("LocalMALR on the Turk data", "sentiment", "music"):
        tables += [experiments.on_turk(name) for name in ("sentiment", "music")]
    order = [*experiments.DATASETS, "sentiment", "music"]
    table = run.with_earlier(pd.concat(tables), "local", "dataset", order)
    crowds = table["crowd"].factorize()[0]
    results.save(table.iloc[crowds.argsort(kind="stable")], "local", run.folder)


STEPS = (local,)
