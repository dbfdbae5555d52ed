"""Where each class lies on a scale of ratings. The alphabet says nothing about that."""

import re

import numpy as np

from malr_utils.answers import Answers
from malr_utils.messages import listing

LEVELS = ("nominal", "ordinal", "interval")
MOST_CODES = 12
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]\d\d?)?|[-+]?\d+,\d\d?")  # 2,5 but not 2,500


def numbers(classes: np.ndarray) -> np.ndarray:
    """Each class as a number, or NaN if it is none. A file's labels are text, such as "2"."""
    names = [str(name).strip().replace("−", "-") for name in classes.tolist()]
    return np.array([float(n.replace(",", ".")) if NUMBER.fullmatch(n) else np.nan for n in names])


def is_numeric(classes: np.ndarray) -> bool:
    return bool(np.isfinite(numbers(classes)).all())


def are_measurements(classes: np.ndarray) -> bool:
    """Fractions of one, or many with decimals. A few such as 1.1 and 1.2 may be a codebook's."""
    values = numbers(classes)
    if len(classes) <= 2 or not is_numeric(classes) or not (values % 1).any():
        return False
    return len(classes) > MOST_CODES or bool(np.abs(values).max() <= 1)


def may_be_ratings(answers: Answers) -> bool:
    """Whether the classes have an order that matters. With two, every level gives the same."""
    return len(answers.classes) > 2 and (answers.ordered or is_numeric(answers.classes))


def positions(answers: Answers, level: str) -> tuple[np.ndarray, str]:
    """Each class's rank (ordinal) or value (interval), and that scale in words."""
    classes, values = answers.classes, numbers(answers.classes)
    if level == "interval" and is_numeric(classes):
        return values, "the labels' values"
    if answers.ordered or len(classes) <= 2:
        ranks = np.arange(len(classes))
    elif is_numeric(classes):
        ranks = np.unique(values, return_inverse=True)[1]
    else:
        raise ValueError(_ask_for_order(classes, values, level))
    names = [str(name) for name in classes[np.argsort(ranks, kind="stable")]]
    order = " < ".join(names if len(names) <= MOST_CODES else [*names[:3], "…", *names[-2:]])
    return ranks.astype(float), f"even steps along {order}"


def _ask_for_order(classes: np.ndarray, values: np.ndarray, level: str) -> str:
    words = classes[np.isnan(values)]
    message = (
        f"The {level} level needs the order of the classes {listing(classes)}. List them all "
        "from lowest to highest after --classes (in Python, read_answers(…, classes=[…]))."
    )
    if len(words) < len(classes):
        message += f' If {listing(words, 5)} means "not answered", give it to --missing instead.'
    return message
