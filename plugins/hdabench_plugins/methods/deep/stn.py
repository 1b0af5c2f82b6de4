"""STN, the soft transfer network."""

from pydantic import NonNegativeFloat
from torch import Tensor

from hdabench_plugins.methods.deep.encoders import Layer
from hdabench_plugins.methods.deep.groups import (
    Groups,
    cross_entropy,
    domain_contrasts,
    squared_gaps,
)
from hdabench_plugins.methods.deep.network import EncoderNetwork


class STN(EncoderNetwork):
    """Soft transfer network: aligns class means with soft labels.

    Parameters
    ----------
    beta : the weight of the distances between the domains' means.
    weight_decay : the L2 penalty on the weight matrices (the authors' τ).
    dimensions : the width of the shared space.
    steps, learning_rate : full-batch Adam. The soft labels' vote grows from 0 to 1 over `steps`.
    random_state, device : the seed of the initial weights, and torch's device.
    """

    citation = (
        "Y. Yao, Y. Zhang, X. Li, Y. Ye. Heterogeneous Domain Adaptation via Soft Transfer "
        "Network. ACM Multimedia, 2019."
    )
    grid = {"beta": [1e-4, 1e-3, 1e-2], "weight_decay": [1e-4, 1e-3, 1e-2]}

    beta: NonNegativeFloat = 0.001

    def loss(self, codes: Tensor, heads: list[Layer], groups: Groups, step: int) -> Tensor:
        log_p = heads[0].activate(codes).log_softmax(dim=1)
        contrasts = domain_contrasts(groups, groups.unlabeled, step / self.steps * log_p.exp())
        return cross_entropy(log_p, groups.known) + self.beta * squared_gaps(codes, contrasts).sum()
