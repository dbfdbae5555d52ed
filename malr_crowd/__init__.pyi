from .consensus.classifier import CrowdClassifier as CrowdClassifier
from .labelling.labeller import Labeller as Labeller
from .migrations import load_pickle as load_pickle
from .readers import read_answers as read_answers
