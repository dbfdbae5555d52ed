"""Opens what earlier versions pickled. No other file knows of those versions."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from joblib import compressor
from joblib.numpy_pickle import NumpyUnpickler

from malr_crowd.consensus.accuracy import Strays
from malr_crowd.consensus.classifier import CrowdClassifier
from malr_crowd.labelling.inputs import Words
from malr_crowd.labelling.labeller import Labeller
from malr_crowd.sequences.base import EM_VECTOR_SD
from malr_crowd.sequences.models import LatentTruthCRF
from malr_utils.models.base import EMClassifier

# Where the classes of a module in an old pickle are today.
MOVED = {
    "malr_utils.models.crowd": "malr_crowd.consensus.classifier",
    "malr_utils.agreement.tagged": "malr_crowd.tagging.text",
    "malr_utils.sequences.crf": "malr_crowd.sequences.crf",
    "malr_utils.sequences.models": "malr_crowd.sequences.models",
    "malr_crowd.consensus.labelling.labeller": "malr_crowd.labelling.labeller",
    "malr_crowd.consensus.labelling.inputs": "malr_crowd.labelling.inputs",
    "malr_crowd.consensus.labelling.encoder": "malr_crowd.labelling.encoder",
    "malr_crowd.consensus.labelling.text": "malr_crowd.labelling.text",
}
COMPRESSIONS = (
    compressor.ZlibCompressorWrapper(),
    compressor.GzipCompressorWrapper(),
    compressor.BZ2CompressorWrapper(),
    compressor.LZMACompressorWrapper(),
    compressor.XZCompressorWrapper(),
    compressor.LZ4CompressorWrapper(),
)


def load_pickle(path: str | Path) -> Any:
    """What any version stored with `pickle.dump` or `joblib.dump`, as today's classes.

    Loading a pickle can run any code, so open only files that you trust.
    """
    with open(path, "rb") as stored:
        used = next((kind for kind in COMPRESSIONS if stored.peek().startswith(kind.prefix)), None)
        file = used.decompressor_file(stored) if used else stored
        return _Unpickler(str(path), file, ensure_native_byte_order=True).load()


class _Unpickler(NumpyUnpickler):
    """joblib's, which reads plain pickles too. `joblib.load` offers no way to rename a class."""

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(MOVED.get(module, module), name)

    def load_build(self) -> None:
        """The step of unpickling that gives an object its attributes. Inner objects come first."""
        super().load_build()
        _upgrade(self.stack[-1])

    dispatch = NumpyUnpickler.dispatch | {pickle.BUILD[0]: load_build}


def _upgrade(value: Any) -> None:
    """Pickles carry no version, so this goes by the attributes that an object lacks."""
    if isinstance(value, Words):
        vars(value).setdefault("verbose", False)
    if isinstance(value, LatentTruthCRF):
        value.__dict__.setdefault("em_vector_sd", EM_VECTOR_SD)
    if isinstance(value, EMClassifier):  # until version 2, only MA-LR took an estimator
        value.__dict__.setdefault("estimator", None)
    if isinstance(value, CrowdClassifier) and hasattr(value, "classes_"):
        _consensus_from_version_3(value)
    is_model = isinstance(value, EMClassifier | CrowdClassifier | Labeller)
    if not is_model or not hasattr(value, "classes_") or hasattr(value, "class_order_"):
        return
    if isinstance(value, CrowdClassifier):
        if "advice" not in value._annotator_columns:
            _consensus_from_version_1(value)
        _consensus_from_version_2(value)
    value._sort_classes()  # until version 2, `classes_` was in the declared order


def _consensus_from_version_3(model: CrowdClassifier) -> None:
    """It looked for no groups, and gave its mean confidence for its accuracy."""
    low, high = Strays().around(np.nanmean(model.confidence_)).tolist()
    by_gold = getattr(model, "gold_accuracy_", None)
    model.__dict__.setdefault("accuracy_range_", by_gold[1:] if by_gold else (low, high))
    model.__dict__.setdefault("groups_", [])


def _consensus_from_version_1(model: CrowdClassifier) -> None:
    """It gave verdicts but no advice, and looked for no faults of the crowd."""
    verdict = model._annotator_columns["verdict"]
    advice = np.where(verdict == "good", "keep", "review")
    model._annotator_columns |= {"advice": advice, "reason": verdict}
    model.__dict__.update(warnings_=[], doubts_=[], twins_=[], gold_accuracy_=None)


def _consensus_from_version_2(model: CrowdClassifier) -> None:
    """It knew no grades, softened every crowd alike, and kept nothing on single answers."""
    n_answers = int(model._annotator_columns["n_answers"].sum())
    model.label_without_ = np.full(n_answers, -1)
    model.confidence_without_ = np.full(n_answers, np.nan)
    model.graded_, model.sharing_ = False, 1.0
    has_only_lone_answers = n_answers <= np.isfinite(model.confidence_).sum()
    model.confidence_measured_ = np.full(len(model.confidence_), not has_only_lone_answers)
