"""The paper's future work, on the crowd's named entities. Gold tags serve only for scoring."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from malr_crowd.labelling import MissingExtra
from malr_crowd.labelling.encoder import load_network
from malr_crowd.sequences import MACRF, LatentTruthCRF, MajorityVoteCRF, TaggedText, span_scores
from malr_crowd.sequences.base import SequenceModel
from malr_crowd.sequences.chain import Chain
from malr_crowd.sequences.models import by_previous_tag
from malr_crowd.tagging.datasets import NerData, load_ner
from malr_utils.experiments.parallel import run_tasks
from malr_utils.models.raykar import vote_log_likelihood
from malr_utils.reproduce.store import Skipped

GOLD, GOLD_WITH_ENCODER = "CRF on gold", "CRF on gold + encoder"
METHODS = {
    "Majority vote + CRF": MajorityVoteCRF(),
    "MA-CRF (section 4.1)": MACRF(),
    "Latent-truth CRF": LatentTruthCRF(previous_tag=False, correlation=0),
    "Latent-truth CRF + discount": LatentTruthCRF(previous_tag=False),
    "Latent-truth CRF + discount + previous tag": LatentTruthCRF(),
    GOLD: MajorityVoteCRF(prior_sd=2.0),
}
ENCODER = "google-bert/bert-base-cased"  # pretrained on plain text: it never saw CoNLL's tags
ENCODER_METHODS = {
    "Latent-truth CRF + discount + previous tag + encoder": LatentTruthCRF(embed=ENCODER),
    GOLD_WITH_ENCODER: MajorityVoteCRF(prior_sd=2.0, embed=ENCODER),
}
SAMPLE = slice(None, None, 25)  # of the training sentences: quick to refit in a notebook


def sequence_table(n_jobs: int = -1) -> pd.DataFrame:
    """Exact-span scores in percent, for each method's consensus and for its tagger.

    `held_out_f1` is the consensus on the half of the training sentences whose gold tags chose no
    setting. `sample_f1` is the consensus of a separate fit to `SAMPLE`.
    """
    data = load_ner()
    tasks = [(method, data) for method in METHODS]
    return pd.DataFrame(run_tasks(score_method, tasks, "Sequences", n_jobs=n_jobs))


def encoder_table() -> pd.DataFrame:
    """More rows for `sequence_table`. They have no `sample_f1`: notebooks need no encoder."""
    try:
        load_network(ENCODER)
    except (MissingExtra, ValueError) as error:
        raise Skipped(str(error)) from error
    data = load_ner()
    with threadpool_limits(1):  # so that the vectors' last bits do not depend on the cores
        table = pd.DataFrame([score_method(method, data) for method in ENCODER_METHODS])
    return table.round(1)  # another processor's rounding moves an entity or two


def score_method(method: str, data: NerData) -> dict[str, str | float]:
    text = data.train
    if method in (GOLD, GOLD_WITH_ENCODER):
        text = TaggedText.from_tags(text.sentences, {"gold": data.train_gold})
    model = clone((METHODS | ENCODER_METHODS)[method]).fit(text)
    test_f1 = 100 * span_scores(data.test_gold, model.predict(data.test))["f1"]
    if method in (GOLD, GOLD_WITH_ENCODER):  # it has no consensus to score
        return {"method": method, "test_f1": test_f1}
    scores = span_scores(data.train_gold, model.consensus_)
    rows = np.flatnonzero(data.half == "test").tolist()
    held_out = span_scores([data.train_gold[i] for i in rows], [model.consensus_[i] for i in rows])
    return {
        "method": method,
        "consensus_f1": 100 * scores["f1"],
        "test_f1": test_f1,
        "consensus_precision": 100 * scores["precision"],
        "consensus_recall": 100 * scores["recall"],
        "held_out_f1": 100 * held_out["f1"],
        "sample_f1": fit_sample(method, data)[1] if method in METHODS else np.nan,
    }


def fit_sample(method: str, data: NerData) -> tuple[SequenceModel, float]:
    """The method fitted to `SAMPLE` alone, and its consensus F1 in percent."""
    model = clone(METHODS[method]).fit(data.train.select(range(len(data.train_gold))[SAMPLE]))
    return model, 100 * span_scores(data.train_gold[SAMPLE], model.consensus_)["f1"]


def tractability(length: int = 30, n_tags: int = 9) -> dict[str, float]:
    """Evidence on section 3's claim that marginalising over true tag sequences is intractable.

    `max_error` is the largest gap between forward–backward and a sum over all sequences, in a
    tag's posterior or the log-evidence, on random models of up to 6 tokens. The two counts are
    for a sentence of `length` tokens. The paper says "in general", and that stands: the recursion
    needs a chain for the prior, and answers that each depend on the truth at one token.
    """
    rng, errors = np.random.default_rng(0), []
    K, R = 3, 4
    for T in [*range(1, 7)] * 3:
        unary, move = rng.normal(size=(T, K)), rng.normal(size=(K + 1, K))
        confusions, given = rng.dirichlet(np.ones(K), (K, R, K)), rng.integers(K, size=(R, T))
        paths = np.array(list(product(range(K), repeat=T)))
        joint = unary[range(T), paths].sum(axis=1) + move[K, paths[:, 0]]
        joint += move[paths[:, :-1], paths[:, 1:]].sum(axis=1)
        for r, t in product(range(R), range(T)):
            joint += np.log(confusions[given[r, t - 1] if t else 0, r, paths[:, t], given[r, t]])
        exact = np.einsum("p,ptk->tk", np.exp(joint - logsumexp(joint)), np.eye(K)[paths])

        text = TaggedText.from_tags([["x"] * T], {r: [given[r]] for r in range(R)})
        text = TaggedText(text.sentences, text.answers.with_classes(map(str, range(K))))
        evidence = vote_log_likelihood(by_previous_tag(text), confusions)
        proba, _, log_z = Chain(text.lengths).forward_backward(unary + evidence, move)
        errors.append(max(np.abs(proba - exact).max(), abs(log_z[0] - logsumexp(joint))))
    return {
        "max_error": float(max(errors)),
        "exact": bool(max(errors) < 1e-9),
        "n_cases": len(errors),
        "length": length,
        "n_tags": n_tags,
        "n_sequences": n_tags**length,
        "forward_backward_terms": 2 * (length - 1) * n_tags**2,
    }
