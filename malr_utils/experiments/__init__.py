"""Experiments. Each function returns a DataFrame."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from malr_utils.experiments.simulation import compare_simulated as compare_simulated
    from malr_utils.experiments.table3 import compare_turk as compare_turk

_MODULES = {"compare_simulated": "simulation", "compare_turk": "table3"}  # loaded on first use


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"No {name!r} in {__name__}. Its functions: {', '.join(_MODULES)}.")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
