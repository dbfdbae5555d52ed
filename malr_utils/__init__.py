"""Learning from multiple annotators, after Rodrigues, Pereira and Ribeiro (2013)."""

from malr_utils.answers import Answers
from malr_utils.models.crowd import CrowdClassifier
from malr_utils.models.majority import MajorityVoteLR
from malr_utils.models.malr import MALR
from malr_utils.models.raykar import Raykar
from malr_utils.readers import read_answers

__all__ = ["MALR", "Answers", "CrowdClassifier", "MajorityVoteLR", "Raykar", "read_answers"]
