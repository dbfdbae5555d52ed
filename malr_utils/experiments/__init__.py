"""Experiments. Each function returns a DataFrame."""

from malr_utils.experiments.simulation import compare_simulated as compare_simulated
from malr_utils.experiments.table3 import compare_turk as compare_turk
