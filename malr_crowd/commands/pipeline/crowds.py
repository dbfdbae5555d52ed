"""`CrowdClassifier` on real and simulated crowds."""

from malr_crowd.commands.pipeline.run import Reproduction
from malr_crowd.consensus.experiments import real_crowds, simulated_crowds
from malr_utils import results


def crowd(run: Reproduction) -> None:
    if run.can("CrowdClassifier on real crowds", "sentiment", "music", "crowd"):
        results.save(real_crowds(), "crowd_real", run.folder)
    results.save(simulated_crowds(), "crowd_simulated", run.folder)
    run.recomputed.append("CrowdClassifier on simulated crowds")


STEPS = (crowd,)
