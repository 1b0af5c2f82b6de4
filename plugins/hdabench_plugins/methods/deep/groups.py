"""Sets of rows as weight matrices, so that each family of centroids is one matrix product.

Every matrix has one row for each code: source, labelled target, then unlabelled target.
"""

import torch
from torch import Tensor
from torch.nn.functional import one_hot


class Groups:
    """The 0/1 masks (rows, 1) and class memberships (rows, classes) of the three sets of rows.

    The attributes that end in `_mean` or `_means` are those divided by their column sums.
    """

    def __init__(self, source_codes: Tensor, target_codes: Tensor, codes: Tensor) -> None:
        labels = one_hot(torch.cat([source_codes, target_codes])).to(codes)
        self.n_unlabeled = len(codes) - len(labels)
        self.known = torch.cat([labels, labels.new_zeros(self.n_unlabeled, labels.shape[1])])
        self.source_classes = self.known.clone()
        self.source_classes[len(source_codes) :] = 0
        self.labeled_classes = self.known - self.source_classes
        self.source = self.source_classes.sum(dim=1, keepdim=True)
        self.labeled = self.labeled_classes.sum(dim=1, keepdim=True)
        self.unlabeled = 1 - self.source - self.labeled
        self.source_mean, self.labeled_mean = means(self.source), means(self.labeled)
        self.source_means = means(self.source_classes)
        self.labeled_means = means(self.labeled_classes)


def means(weights: Tensor) -> Tensor:
    """The matrix M for which Mᵀ codes holds the weighted mean of each column of `weights`."""
    return weights / weights.sum(dim=0)


def cross_entropy(log_probabilities: Tensor, classes: Tensor) -> Tensor:
    """The average over the rows that belong to one of `classes`."""
    return (log_probabilities * (classes / -classes.sum())).sum()


def squared_gaps(codes: Tensor, contrasts: Tensor) -> Tensor:
    """The squared distance between two means, for each column of a difference of `means`."""
    return (contrasts.T @ codes).square().sum(dim=1)


def domain_contrasts(groups: Groups, chosen: Tensor, votes: Tensor) -> Tensor:
    """Source against target: the overall means, then each class's.

    The target's mean counts the unlabelled rows in the mask `chosen`, and its centroids weight
    them by `votes` (rows, classes).
    """
    overall = groups.source_mean - means(groups.labeled + chosen)
    by_class = groups.source_means - means(torch.addcmul(groups.labeled_classes, chosen, votes))
    return torch.cat([overall, by_class], dim=1)
