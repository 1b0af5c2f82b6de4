"""Heterogeneous feature augmentation (Li et al. 2014), supervised and semi-supervised."""

from hdabench_plugins.methods.hfa.semi_supervised import SHFA
from hdabench_plugins.methods.hfa.supervised import HFA

__all__ = ["HFA", "SHFA"]
