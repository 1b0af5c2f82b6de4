"""Heterogeneous feature augmentation (Li et al. 2014), supervised and semi-supervised."""
