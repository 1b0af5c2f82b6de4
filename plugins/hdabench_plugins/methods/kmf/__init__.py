"""Matrix factorisation of both domains, linear (MF) and in a kernel space (KMF)."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from hdabench import Method, NotApplicable, Problem
from hdabench_plugins.methods.kmf.domains import build_domains, peak_bytes
from hdabench_plugins.methods.kmf.maps import GaussianMaps, Maps
from hdabench_plugins.methods.kmf.objective import Coupling, Reconstruction
from hdabench_plugins.methods.kmf.solver import Stopping, couple, factorize

_VANISHED = 1e-3
"""A squared norm of U, in units of λ, that is only what is left of its start."""


class MF(Method):
    """Linear matrix factorisation of both domains with one classifier.

    Minimises eq. 8: each domain is U_d V_dᵀ, and the rows of U also serve a ridge classifier W.
    An unlabelled row gets the argmax of its row of UW.

    Parameters
    ----------
    k : the largest number of latent factors.
    mu : the weight of the distance between the two domains' mean factors.
    gamma : the weight of smoothness over each domain's neighbour graph.
    eta : the weight of the classifier's squared error.
    lam : the penalty on U and V.
    beta : the penalty on W.
    neighbours : the neighbours of each row in the graph.
    label_weights : Q is one over the domain's number of labels (`mean`), or one (`unit`).
    center : centre each feature map by column. The paper does not.
    normalize : scale the features to a mean squared row norm of one. The paper does not.
    exact_rows : a domain with more rows takes the low-rank form, whose cost is linear in them.
    max_iter : the most L-BFGS iterations, before and again after the domains are coupled.
    tol : stop when a step promises less than this fraction of the objective.
    random_state : seeds the low-rank form and random features.

    Attributes
    ----------
    U_ : (source + target rows, at most k). Factors that the penalty holds at zero are left out.
    W_ : (at most k, classes).
    map_weights_ : the weight of each feature map.
    objective_ : the objective at each iteration.
    """

    citation = (
        "H. Li, S. J. Pan, S. Wang and A. C. Kot, Heterogeneous Domain Adaptation via Nonlinear "
        "Matrix Factorization, IEEE TNNLS 31(3), 2020"
    )
    fidelity = "paper"
    # The label-free work depends on lam and gamma alone, so they vary slowest.
    grid = {
        "lam": [0.1, 0.2, 0.5, 1.0],
        "gamma": [1e-4, 1e-3, 0.01, 0.1, 1.0],
        "mu": [0.01, 0.1, 1.0, 10.0, 100.0],
        "eta": [0.01, 0.02, 0.05, 0.1],
        "beta": [0.001, 0.01, 0.1, 1.0, 10.0],
    }

    k: PositiveInt = 200
    mu: NonNegativeFloat = 10.0
    gamma: NonNegativeFloat = 1e-3
    eta: PositiveFloat = 0.1
    lam: PositiveFloat = 1.0
    beta: PositiveFloat = 0.01
    neighbours: PositiveInt = 5
    label_weights: Literal["mean", "unit"] = "mean"
    center: bool = True
    normalize: bool = True
    exact_rows: NonNegativeInt = 1500
    max_iter: PositiveInt = 200
    tol: PositiveFloat = 1e-7
    random_state: NonNegativeInt | None = 0

    def fit_predict(self, problem: Problem) -> np.ndarray:
        self.validate(problem)
        domains = problem.reuse(
            build_domains, self._maps(), self.neighbours, self.exact_rows, self.k, self.random_state
        )
        reconstruction = Reconstruction(domains, self.lam, self.gamma, self._learns_weights())
        stopping = Stopping(self.tol, self.max_iter)
        apart = problem.reuse(factorize, reconstruction, self.k, len(problem.classes), stopping)
        coupling = Coupling.of(problem, domains, self.mu, self.eta, self.beta, self.label_weights)
        fit = couple(apart, reconstruction, coupling, stopping)

        source, target = (
            domain.basis @ U for domain, U in zip(domains, reconstruction.split(fit.U), strict=True)
        )
        if np.vdot(target, target) < _VANISHED * self.lam:
            raise NotApplicable(
                f"{type(self).__name__} has no target factor left: the target rows vary too little "
                f"for lam={self.lam:g} and gamma={self.gamma:g}. Lower them."
            )
        self.U_, self.W_, self.map_weights_ = np.vstack([source, target]), fit.W, fit.map_weights
        # Before the coupling W is zero, and only centred maps make the domains' means agree.
        before = [value + coupling.without_classifier for value in apart.history]
        self.objective_ = before + fit.history if self.center else fit.history
        return problem.classes[np.argmax(target[problem.unlabeled_rows] @ fit.W, axis=1)]

    def memory_bytes(self, problem: Problem) -> float:
        rows = problem.features.source, problem.features.target
        return sum(peak_bytes(X, self._maps(), self.exact_rows, self.k) for X in rows)

    def _maps(self) -> Maps:
        return Maps(self.center, self.normalize)

    def _learns_weights(self) -> bool:
        return False


class KMF(MF):
    """Kernelised matrix factorisation with learned feature maps.

    Minimises eq. 15: MF on a learned mixture of random Fourier feature maps. With
    `relative_scales`, `center` and `normalize` off it is the printed form, which scores near
    chance because the nearly constant map takes the weight.

    Parameters
    ----------
    n : the random features of each map (the paper has 5000). None is their limit, the exact kernel.
    scales : the standard deviations of the random frequencies, one map each.
    relative_scales : divide the scales by the domain's median distance. The paper does not.
    learn_weights : learn the maps' weights (eq. 19), or keep them equal.

    The other parameters and the attributes are those of `MF`.
    """

    n: PositiveInt | None = None
    scales: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (0.01, 0.1, 1, 10, 100)
    relative_scales: bool = True
    learn_weights: bool = True

    def _maps(self) -> Maps:
        scales = tuple(map(float, self.scales))
        return GaussianMaps(self.center, self.normalize, scales, self.relative_scales, self.n)

    def _learns_weights(self) -> bool:
        return self.learn_weights and len(self.scales) > 1
