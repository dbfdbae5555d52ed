"""`CrowdClassifier` on real and simulated crowds."""

from malr_crowd.commands.pipeline.run import Reproduction
from malr_crowd.consensus.evaluation import experiments
from malr_utils import results


def crowd(run: Reproduction) -> None:
    if run.can("CrowdClassifier on real crowds", "sentiment", "music", "crowd"):
        real = experiments.real_crowds()
        twelve, constants = experiments.twelve_crowds(real)
        results.save(real, "crowd_real", run.folder)
        results.save(twelve, "crowd_twelve", run.folder)
        results.save(constants, "crowd_constants", run.folder)
        print("CrowdClassifier, means over twelve crowds (each is in crowd_twelve.csv):")
        print(experiments.headline(twelve).round(2).to_string())
    results.save(experiments.simulated_crowds(), "crowd_simulated", run.folder)
    results.save(experiments.varied_crowds(), "crowd_varied", run.folder)
    run.recomputed.append("CrowdClassifier on simulated crowds")


STEPS = (crowd,)
