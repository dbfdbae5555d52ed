"""Three ways from several annotators' tags to one CRF."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from malr_crowd.sequences.base import EM_VECTOR_SD, VECTOR_SD, SequenceModel
from malr_crowd.sequences.chain import Chain
from malr_crowd.sequences.features import Features
from malr_crowd.sequences.pooling import pooled_confusions
from malr_crowd.tagging.text import TaggedText
from malr_utils.answers import Answers
from malr_utils.models.raykar import confusion_counts, vote_log_likelihood
from malr_utils.softmax import safe_log

TAGGER_STEPS = 60  # of L-BFGS, for the tagger that is kept
ROUND_STEPS = 8  # in a round of EM, which starts from the last round's weights
# L-BFGS magnifies the processor's rounding as it goes, and MA-CRF takes hundreds of steps. So it
# takes them in short bursts, and after each rounds its weights to a grid, while the error is tiny.
BURSTS_PER_ROUND, BURST_STEPS, WEIGHT_GRID = 3, 15, 2**-10
DEFAULTS = {"prior_sd": 2.0, "em_prior_sd": 0.4, "correlation": 0.5}
# Vectors know more than spellings and than a second worker, so both of those get less weight.
ENCODER_DEFAULTS = {"prior_sd": 0.5, "em_prior_sd": 0.2, "correlation": 1.0}


def majority_tags(text: TaggedText) -> np.ndarray:
    """Each token's most voted class of `text.to_bio()`; O if it has no answer.

    A tie goes to an entity, the first by name. An I- that continues nothing becomes B-.
    """
    votes = text.answers.votes()
    votes[votes.any(axis=1), 0] -= 0.5  # so that O loses a tie
    tags = votes.argmax(axis=1)
    before = np.roll(tags, 1)
    before[(np.cumsum(text.lengths) - text.lengths)[text.lengths > 0]] = 0
    return tags - ((tags > 0) & (tags % 2 == 0) & (before != tags) & (before != tags - 1))


def count_moves(tags: np.ndarray, follows: np.ndarray, weight: np.ndarray, K: int) -> np.ndarray:
    """The weighted count of each move, in the layout of `Chain`."""
    before = np.where(follows, np.roll(tags, 1), K)
    return np.bincount(before * K + tags, weight, (K + 1) * K).reshape(K + 1, K)


def answered_sentences(text: TaggedText) -> np.ndarray:
    """1 for a sentence with any answer, and 0 for the rest, which teach the CRF nothing."""
    return 1.0 * (np.bincount(text.sentence, minlength=len(text.lengths)) > 0)


def vote_targets(text: TaggedText, chain: Chain) -> tuple[np.ndarray, np.ndarray]:
    tags, K = majority_tags(text), len(text.answers.classes)
    weight = answered_sentences(text)[chain.sentence]
    return np.eye(K)[tags] * weight[:, None], count_moves(tags, chain.position > 0, weight, K)


class MajorityVoteCRF(SequenceModel):
    """Token majority vote, then a CRF. With one annotator it is an ordinary CRF.

    prior_sd : standard deviation of the Gaussian prior on the tagger's weights. The default suits
        noisy tags; take about 2 for clean ones.
    embed : a pretrained encoder, by name or folder, whose token vectors join the features.
    vector_sd : as `prior_sd`, for the weights on those vectors.
    """

    def __init__(
        self,
        prior_sd: float = 0.5,
        *,
        embed: str | None = None,
        vector_sd: float = VECTOR_SD,
        verbose: bool = False,
    ) -> None:
        self.prior_sd = prior_sd
        self.embed = embed
        self.vector_sd = vector_sd
        self.verbose = verbose

    def _learn(self, text: TaggedText, X: Features, chain: Chain) -> np.ndarray:
        self.crf_.fit(X, chain, *vote_targets(text, chain), TAGGER_STEPS)
        return majority_tags(text)


class MACRF(SequenceModel):
    """The paper's section 4.1: an annotator's sentence comes from the CRF, or is a uniform guess.

    The consensus is the CRF's own tagging (equation 15), and π the share of an annotator's
    sentences that equal it (equation 16). A partly tagged sentence is left out.
    `gamma_` has a row for each annotator and sentence, and `annotators_` a column `pi`.
    """

    def __init__(self, prior_sd: float = 0.5, n_rounds: int = 10) -> None:
        self.prior_sd = prior_sd
        self.n_rounds = n_rounds

    def _learn(self, text: TaggedText, X: Features, chain: Chain) -> np.ndarray:
        answers, K = text.answers, len(self.classes_)
        run = np.cumsum(~text.follows) - 1  # one annotator's unbroken tags in one sentence
        who, sentence = answers.annotator[~text.follows], text.sentence[~text.follows]
        length = text.lengths[sentence]
        whole = np.bincount(run) == length
        if not whole.any():
            raise ValueError("MACRF needs fully tagged sentences; LatentTruthCRF takes gaps.")
        before = np.where(text.follows, np.roll(answers.label, 1), K)

        def share_equal_to(tags: np.ndarray) -> np.ndarray:
            equal = np.bincount(run, answers.label == tags[answers.item]) == length
            n_whole = np.bincount(who, whole, len(answers.annotators))
            return np.bincount(who, equal, len(n_whole)) / np.where(n_whole, n_whole, np.nan)

        consensus = majority_tags(text)
        # γ starts at agreement with the vote by token: by sentence, it could be zero for all.
        agrees = answers.mean_by_annotator(answers.label == consensus[answers.item])
        gamma = whole * agrees[who]
        for _ in range(int(self.n_rounds)):
            moves = count_moves(answers.label, text.follows, gamma[run], K)
            for _ in range(BURSTS_PER_ROUND):  # equation 14
                self.crf_.fit(X, chain, answers.votes(gamma[run]), moves, BURST_STEPS)
                self.crf_.weights = np.round(self.crf_.weights / WEIGHT_GRID) * WEIGHT_GRID
            unary, move = self.crf_.scores(X)
            consensus = chain.viterbi(unary, move)
            self.pi_ = share_equal_to(consensus)
            score = np.bincount(
                run, unary[answers.item, answers.label] + move[before, answers.label]
            )
            log_p = score - chain.forward_backward(unary, move)[2][sentence]
            odds = (
                safe_log(self.pi_[who]) - safe_log(1 - self.pi_[who]) + log_p + length * np.log(K)
            )
            gamma = np.where(whole, expit(odds), 0)  # equation 11, with K^-T for the guess
        columns = {"sentence": sentence, "length": length, "log_p": log_p, "gamma": gamma}
        self.gamma_ = pd.DataFrame({"annotator": answers.annotators[who], **columns})[whole]
        return consensus

    def _describe_annotators(self, text: TaggedText, consensus: np.ndarray) -> pd.DataFrame:
        return super()._describe_annotators(text, consensus).assign(pi=self.pi_)


class LatentTruthCRF(SequenceModel):
    """The true tags are latent, with a CRF as their prior and pooled confusion matrices.

    prior_sd : for the final tagger, which is fitted to the last posterior.
    em_prior_sd : for the CRF inside EM. It is tight, so that this CRF cannot learn its targets
        by heart and then confirm them.
    previous_tag : an annotator has one matrix for each tag that they gave the token before.
    correlation : annotators share their mistakes, so n answers on a token count as
        n / (1 + (n - 1) × correlation). With 0 they are independent, and the E-step is exact.
    n_rounds : rounds of EM.
    embed : a pretrained encoder, by name or folder, whose token vectors join the features.
    vector_sd, em_vector_sd : as the two priors above, for the weights on those vectors.

    A setting that is None takes its value from `DEFAULTS`, or with `embed` `ENCODER_DEFAULTS`.
    `consensus_proba_` is tokens × classes. `confusions_` is previous tag × annotator × true tag ×
    answer; its first axis has length 1 without `previous_tag`.
    """

    def __init__(
        self,
        prior_sd: float | None = None,
        *,
        em_prior_sd: float | None = None,
        previous_tag: bool = True,
        correlation: float | None = None,
        n_rounds: int = 10,
        embed: str | None = None,
        vector_sd: float = VECTOR_SD,
        em_vector_sd: float = EM_VECTOR_SD,
        verbose: bool = False,
    ) -> None:
        self.prior_sd = prior_sd
        self.em_prior_sd = em_prior_sd
        self.previous_tag = previous_tag
        self.correlation = correlation
        self.n_rounds = n_rounds
        self.embed = embed
        self.vector_sd = vector_sd
        self.em_vector_sd = em_vector_sd
        self.verbose = verbose

    def _setting(self, name: str) -> float:
        defaults = DEFAULTS if self.embed is None else ENCODER_DEFAULTS
        value = getattr(self, name)
        return defaults[name] if value is None and name in defaults else value

    def _learn(self, text: TaggedText, X: Features, chain: Chain) -> np.ndarray:
        answers = by_previous_tag(text) if self.previous_tag else text.answers
        R, K = len(text.answers.annotators), len(self.classes_)
        discount = 1 / (1 + np.maximum(answers.per_item - 1, 0) * self._setting("correlation"))
        prior = self._new_crf(X, self._setting("em_prior_sd"), self.em_vector_sd)
        tags, moves = vote_targets(text, chain)
        prior.fit(X, chain, tags, moves, ROUND_STEPS)
        for _ in range(int(self.n_rounds)):
            prior.fit(X, chain, tags, moves, ROUND_STEPS)
            counts = confusion_counts(answers, tags).reshape(-1, R, K, K)
            self.confusions_ = np.array([pooled_confusions(part) for part in counts])
            unary, move = prior.scores(X)
            # With the answers' evidence added, the posterior is again a linear chain.
            unary += discount[:, None] * vote_log_likelihood(answers, self.confusions_)
            tags, moves, _ = chain.forward_backward(unary, move, answered_sentences(text))
        self.crf_.weights = prior.weights
        self.crf_.fit(X, chain, tags, moves, TAGGER_STEPS)
        self.consensus_proba_ = chain.forward_backward(unary, move)[0]
        return chain.viterbi(unary, move)


def by_previous_tag(text: TaggedText) -> Answers:
    """The answers, as if each annotator were K people: one for each tag given just before."""
    answers, R = text.answers, len(text.answers.annotators)
    before = np.where(text.follows, np.roll(answers.label, 1), 0)
    everyone = pd.RangeIndex(len(answers.classes) * R)
    return replace(answers, annotator=before * R + answers.annotator, annotators=everyone)
