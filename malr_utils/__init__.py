"""Learning from multiple annotators, after Rodrigues, Pereira and Ribeiro (2013)."""

from importlib import import_module
from typing import TYPE_CHECKING

from malr_utils.moved import forward

if TYPE_CHECKING:
    from malr_utils.answers import Answers as Answers
    from malr_utils.models.local import LocalMALR as LocalMALR
    from malr_utils.models.majority import MajorityVoteLR as MajorityVoteLR
    from malr_utils.models.malr import MALR as MALR
    from malr_utils.models.raykar import Raykar as Raykar

# Loaded on first use, so that `python -m malr_utils --help` does not wait for scikit-learn.
_MODULES = {
    "Answers": "answers",
    "LocalMALR": "models.local",
    "MALR": "models.malr",
    "MajorityVoteLR": "models.majority",
    "Raykar": "models.raykar",
}
__all__ = [*_MODULES, "CrowdClassifier", "read_answers"]  # noqa: F822  (those two have moved)


def __getattr__(name: str) -> object:
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return forward(__name__)(name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
