"""SSAN, the simultaneous semantic alignment network."""

import math
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from hdabench_plugins.methods.deep.encoders import Layer
from hdabench_plugins.methods.deep.groups import Groups, means, squared_gaps
from hdabench_plugins.methods.deep.network import DrawLayer, EncoderNetwork


class SSAN(EncoderNetwork):
    """Simultaneous semantic alignment network, at its last step.

    Parameters
    ----------
    alpha : the share of the target's loss that imitates the source's class correlations.
    beta : the weight of the distances between class centroids.
    gamma : the weight of the adversarial domain loss.
    temperature : softens the source's predictions, which give the class correlations.
    weight_decay : the L2 penalty on all parameters.
    dimensions : the width of the shared space.
    steps, learning_rate : full-batch SGD with Nesterov momentum 0.9.
    random_state, device : the seed of the initial weights, and torch's device.
    """

    citation = (
        "S. Li, B. Xie, J. Wu, Y. Zhao, C. H. Liu, Z. Ding. Simultaneous Semantic Alignment "
        "Network for Heterogeneous Domain Adaptation. ACM Multimedia, 2020."
    )
    grid = {
        "steps": [1000, 3000],
        "learning_rate": [0.01, 0.05, 0.1],
        "alpha": [0, 0.1, 0.3],
        "beta": [0.001, 0.004, 0.016],
        "gamma": [0, 0.01, 0.1],
    }

    steps: PositiveInt = 3000
    learning_rate: PositiveFloat = 0.1
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.1
    beta: NonNegativeFloat = 0.004
    gamma: NonNegativeFloat = 0.1
    temperature: PositiveFloat = 5.0

    def heads(self, draw: DrawLayer, n_classes: int) -> list[Layer]:
        """The classifier and the domain discriminator."""
        return [draw(self.dimensions, n_classes), draw(self.dimensions, 1)]

    def fill(self, values: Tensor, std: float, generator: torch.Generator) -> Tensor:
        return values.normal_(0, std, generator=generator)

    def optimizer(self, weights: list[Tensor], biases: list[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.SGD(
            weights + biases,
            lr=self.learning_rate,
            momentum=0.9,
            nesterov=True,
            weight_decay=self.weight_decay,
            fused=True,
        )

    def has_linear_updates(self) -> bool:
        return True

    def loss(self, codes: Tensor, heads: list[Layer], groups: Groups, step: int) -> Tensor:
        classifier, discriminator = heads
        logits = classifier.activate(codes)
        log_p = logits.log_softmax(dim=1)
        # Both cross-entropy averages at once: each label is weighted by its set's share.
        shares = torch.add(groups.source_mean, groups.labeled_mean, alpha=1 - self.alpha)
        correlations = groups.source_means.T @ (logits / self.temperature).softmax(dim=1)
        imitation = correlations * (groups.labeled_means.T @ (log_p.exp() + 1e-5).log())
        pseudo_labels = _agreed_labels(codes.detach(), logits.detach(), groups)
        reversal = math.tanh(5 * step / self.steps)  # 2 / (1 + exp(−10t/T)) − 1
        return (
            self.beta * _centroid_loss(codes, groups, groups.labeled_classes + pseudo_labels)
            + self.gamma * _domain_loss(codes, discriminator, groups, reversal)
            - self.alpha * imitation.sum()
            - (shares * groups.known * log_p).sum()
        )


def _agreed_labels(codes: Tensor, logits: Tensor, groups: Groups) -> Tensor:
    """One-hot labels of the unlabelled rows on which classifier and nearest prototype agree."""
    prototypes = normalize(groups.known.T @ codes)
    predicted = logits.argmax(dim=1, keepdim=True)
    agreed = predicted == (codes @ prototypes.T).argmax(dim=1, keepdim=True)
    return torch.zeros_like(logits).scatter_(1, predicted, agreed * groups.unlabeled)


def _centroid_loss(codes: Tensor, groups: Groups, target_classes: Tensor) -> Tensor:
    """The squared distances among each class's source, target and pooled centroids.

    The pooled centroid divides the segment between the other two in the ratio of their counts.
    """
    in_source = groups.source_classes.sum(dim=0)
    share = in_source / (in_source + target_classes.sum(dim=0))
    gaps = squared_gaps(codes, groups.source_means - means(target_classes))
    return gaps @ (1 + share**2 + (1 - share) ** 2)


def _domain_loss(codes: Tensor, discriminator: Layer, groups: Groups, reversal: float) -> Tensor:
    """The discriminator's loss, whose gradient reaches the codes multiplied by −`reversal`."""
    reversed_codes = codes.view_as(codes)
    reversed_codes.register_hook(lambda gradient: gradient.mul(-reversal))
    logits = torch.addmm(discriminator.bias, reversed_codes, discriminator.weight)
    return binary_cross_entropy_with_logits(logits, groups.source)
