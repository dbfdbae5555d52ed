from .answers import Answers as Answers
from .models.local import LocalMALR as LocalMALR
from .models.majority import MajorityVoteLR as MajorityVoteLR
from .models.malr import MALR as MALR
from .models.raykar import Raykar as Raykar
