"""Tables 1 to 3, Figure 5, and the audio features."""

import pandas as pd

from malr_crowd.commands.pipeline.music import librosa_features
from malr_crowd.commands.pipeline.run import Reproduction
from malr_utils import results
from malr_utils.data.uci import UCI_NAMES
from malr_utils.experiments import audio as audio_experiments
from malr_utils.experiments import describe
from malr_utils.experiments import table3 as table3_experiments
from malr_utils.plots.claims import table3_figure
from malr_utils.plots.paper import workers_figure


def table1(run: Reproduction) -> None:
    present = run.uci_present("Table 1", UCI_NAMES)
    table = run.with_earlier(describe.table1(present), "table1", "dataset", UCI_NAMES)
    results.save(table, "table1", run.folder)


def table2(run: Reproduction) -> None:
    if run.can("Table 2 and Figure 5", "sentiment", "music"):
        results.save(describe.workers(), "workers", run.folder)
    if (workers := run.load("workers")) is not None:
        results.save(workers, "workers", run.folder)
        results.save(describe.table2(workers), "table2", run.folder)
        results.save_figure(workers_figure(workers), "figure5", run.folder)


def table3(run: Reproduction) -> None:
    rows, fresh = table3_experiments.table3_rows, []
    for dataset, features in ("sentiment", "lsa"), ("music", "marsyas"):
        if run.can(f"Table 3, {dataset} ({features})", dataset):
            fresh.append(rows(dataset, features, table3_experiments.load_paper_features(dataset)))
    if run.can("Table 3, music (librosa_kaggle)", "music", "gtzan/features"):
        fresh.append(rows("music", "librosa_kaggle", audio_experiments.kaggle_music()))
    what = f"Table 3, music ({', '.join(audio_experiments.BLOCKS)})"
    if run.has(what, "music") and (ours := librosa_features(run)) is not None:
        blocks = audio_experiments.music_blocks(ours)
        fresh += [rows("music", features, data) for features, data in blocks.items()]
        run.recomputed.append(what)
    order = ["lsa", "marsyas", *audio_experiments.BLOCKS, "librosa_kaggle"]
    table = run.with_earlier(pd.concat(fresh or [pd.DataFrame()]), "table3", "features", order)
    if len(table):
        results.save(table, "table3", run.folder)
        results.save_figure(table3_figure(run.load("table3")), "table3", run.folder)


def audio(run: Reproduction) -> None:
    if run.can("Agreement of librosa with Marsyas", "music", "gtzan/genres"):
        results.save(audio_experiments.audio_agreement(), "audio_agreement", run.folder)


STEPS = (table1, table2, table3, audio)
