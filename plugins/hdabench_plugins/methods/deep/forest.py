"""A soft decision forest with all trees in one tensor, and its gradients.

Rows run along the last axis, so that every step is a long contiguous operation. Nodes are in
breadth-first order: counted from 1, node n has children 2n and 2n + 1.
"""

from typing import NamedTuple

import torch
from torch import Tensor

_SHARPNESS = 5
_CLIP = 1e-6


class Routing(NamedTuple):
    """Where some rows go."""

    inputs: Tensor
    """(trees, coordinates + 1, rows): what each tree sees, and a 1 for the bias."""
    left: Tensor
    """(trees, splits, rows): the probability of going left."""
    reach: Tensor
    """(trees, leaves, rows): the probability of reaching each leaf."""


class Forest:
    """Trees that each see some coordinates of a code.

    Parameters
    ----------
    coordinates : (trees, coordinates), indices into a code.
    splits : (trees, splits, coordinates + 1), each split's weights and then its bias.
    leaves : (trees, leaves, classes), each leaf's class distribution.
    """

    def __init__(self, coordinates: Tensor, splits: Tensor, leaves: Tensor) -> None:
        self.coordinates, self.splits, self.leaves = coordinates, splits, leaves
        self.level_sizes = [2**level for level in range(splits.shape[1].bit_length())]

    def route(self, codes: Tensor) -> Routing:
        """One pass down the levels, for `codes` (dimensions, rows)."""
        trees, rows = len(self.coordinates), codes.shape[1]
        ones = codes.new_ones(trees, 1, rows)
        inputs = torch.cat([codes[self.coordinates], ones], dim=1)
        left = torch.bmm(self.splits, _SHARPNESS * inputs).sigmoid_().clamp_(_CLIP, 1 - _CLIP)
        reach = ones
        for level in left.split(self.level_sizes, dim=1):
            children = codes.new_empty(trees, 2 * level.shape[1], rows)
            torch.mul(reach, level, out=children[:, 0::2])
            torch.sub(reach, children[:, 0::2], out=children[:, 1::2])
            reach = children
        return Routing(inputs, left, reach)

    def probabilities(self, routing: Routing) -> Tensor:
        """(classes, rows): the mean of the trees' predictions."""
        return self.leaves.flatten(0, 1).T @ routing.reach.flatten(0, 1) / len(self.leaves)

    def supervised_mass(self, routing: Routing, labels: Tensor) -> Tensor:
        """ω of the loss −Σ_t log p_t(y|x): each leaf's share in its tree's vote for the label."""
        mass = self.leaves[:, :, labels].mul_(routing.reach)
        return mass.div_(mass.sum(dim=1, keepdim=True))

    def embedding_mass(self, routing: Routing, ratios: Tensor) -> Tensor:
        """ω of the loss −Σ_c p(c|x)²/p̄_c, from the `ratios` p(c|x)/p̄_c (classes, rows)."""
        return (self.leaves @ (2 / len(self.leaves) * ratios)).mul_(routing.reach)

    def signals(self, routing: Routing, mass: Tensor) -> Tensor:
        """One pass up the levels: δ = d·Ω − Ω_left for each split, overwriting `routing.left`.

        Ω is the mass below a node. δ is the loss's derivative by the sigmoid's argument.
        """
        for level in reversed(routing.left.split(self.level_sizes, dim=1)):
            on_left = mass[:, 0::2]
            mass = on_left + mass[:, 1::2]
            level.mul_(mass).sub_(on_left)
        return routing.left

    def code_signals(self, signals: Tensor, codes: Tensor) -> Tensor:
        """The splits' signals carried back to `codes`, summed over the trees."""
        by_tree = torch.bmm(self.splits[:, :, :-1].mT, signals)
        coordinates = self.coordinates.flatten()
        return torch.zeros_like(codes).index_add_(0, coordinates, by_tree.flatten(0, 1))
