"""The preconditioned L-BFGS against minimisers that are known in closed form."""

import numpy as np
from scipy.optimize import rosen, rosen_der

from hdabench_plugins.numerics.lbfgs import minimize


def test_descends_to_the_minimum_of_the_rosenbrock_function():
    x, extra, history = minimize(
        lambda x: (1 + rosen(x), rosen_der(x), x), np.zeros(4), lambda v: v / 200, 1e-14, 500
    )
    np.testing.assert_allclose(x, 1, atol=1e-4)
    assert np.array_equal(extra, x)
    assert (np.diff(history) <= 0).all()


def test_an_exact_preconditioner_solves_a_quadratic_in_one_step():
    curvatures, centre = np.logspace(-4, 4, 6).reshape(2, 3), np.arange(6.0).reshape(2, 3)

    def objective(x):
        gradient = curvatures * (x - centre)
        return 1 + np.vdot(gradient, x - centre) / 2, gradient, None

    x, _, history = minimize(objective, np.zeros((2, 3)), lambda v: v / curvatures, 1e-12, 50)
    np.testing.assert_allclose(x, centre, atol=1e-9)
    assert len(history) == 2
