"""JMEA, joint mean embedding alignment."""

import torch
from pydantic import NonNegativeFloat, NonNegativeInt
from torch import Tensor

from hdabench_plugins.methods.deep.encoders import Layer
from hdabench_plugins.methods.deep.groups import (
    Groups,
    cross_entropy,
    domain_contrasts,
    means,
    squared_gaps,
)
from hdabench_plugins.methods.deep.network import DrawLayer, EncoderNetwork


class JMEA(EncoderNetwork):
    """Joint mean embedding alignment, across and within domains.

    Parameters
    ----------
    beta : the weight of both alignment terms.
    across, within : the relative weights of aligning the source with the target, and the
        labelled target rows with the unlabelled ones.
    target_weight : the weight of the target head's cross-entropy.
    head_start : step t uses the most confident (t + head_start) / steps of the unlabelled rows.
    weight_decay : the L2 penalty on the weight matrices (the authors' τ).
    dimensions : the width of the shared space.
    steps, learning_rate : full-batch Adam. The soft labels' vote grows from 0 to 1 over `steps`.
    random_state, device : the seed of the initial weights, and torch's device.
    """

    citation = (
        "Z. Fang, J. Lu, F. Liu, G. Zhang. Semi-Supervised Heterogeneous Domain Adaptation: "
        "Theory and Algorithms. IEEE TPAMI 45(1), 2023."
    )
    grid = {"across": [1, 10, 25], "within": [1, 5, 20], "beta": [1e-4, 1e-3]}

    beta: NonNegativeFloat = 0.001
    across: NonNegativeFloat = 1.0
    within: NonNegativeFloat = 20.0
    target_weight: NonNegativeFloat = 0.5
    head_start: NonNegativeInt = 100

    def heads(self, draw: DrawLayer, n_classes: int) -> list[Layer]:
        """The target head q, which predicts, and the shared head p."""
        return [draw(self.dimensions, n_classes, std=0.02), draw(self.dimensions, n_classes)]

    def loss(self, codes: Tensor, heads: list[Layer], groups: Groups, step: int) -> Tensor:
        log_q, log_p = (head.activate(codes).log_softmax(dim=1) for head in heads)
        count = max(1, min(step + self.head_start, self.steps) * groups.n_unlabeled // self.steps)
        by_q, by_p = (_most_confident(log, groups, count) for log in (log_q, log_p))
        vote = step / self.steps
        across = domain_contrasts(groups, by_q, vote * log_q.exp())
        within = _target_contrasts(groups, by_p, vote * log_p.exp())
        gaps = squared_gaps(codes, torch.cat([across, within], dim=1))
        gap_across, gap_within = gaps.view(2, -1).sum(dim=1)
        return (
            cross_entropy(log_p, groups.known)
            + self.target_weight * cross_entropy(log_q, groups.labeled_classes)
            + self.beta * (self.across * gap_across + self.within * gap_within)
        )


def _most_confident(log_probabilities: Tensor, groups: Groups, count: int) -> Tensor:
    """The mask of the `count` unlabelled rows whose likeliest class is likeliest."""
    mask = torch.zeros_like(groups.unlabeled)
    confidence = log_probabilities.detach()[-groups.n_unlabeled :].amax(dim=1)
    mask[-groups.n_unlabeled :].index_fill_(0, confidence.topk(count, sorted=False).indices, 1)
    return mask


def _target_contrasts(groups: Groups, chosen: Tensor, votes: Tensor) -> Tensor:
    """The labelled target rows against the `chosen` unlabelled ones: overall, then by class."""
    votes = chosen * votes
    by_class = groups.labeled_means - votes / (1 + votes.sum(dim=0))
    return torch.cat([groups.labeled_mean - means(chosen), by_class], dim=1)
