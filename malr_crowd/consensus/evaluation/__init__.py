"""How well `CrowdClassifier` does: crowds with known truth, scores, experiments and figures."""
