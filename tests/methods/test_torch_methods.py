"""What every torch method owes its caller: devices, scale, and global state left alone."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from hdabench import InputError, NotApplicable, Problem, load_method  # noqa: E402
from hdabench.synthetic import easy_problem  # noqa: E402

each_method = pytest.mark.parametrize("name", ["tnt", "stn", "ssan", "jmea"])


def short_fit_scores(name, problem, **parameters):
    return load_method(name, steps=4, **parameters).fit(problem).scores(problem.X_unlabeled)


@pytest.mark.parametrize("device", ["cuda:99", "gpu", "meta", ""])
def test_a_missing_device_is_one_line_of_bad_input(device):
    with pytest.raises(InputError, match=f"^Device '{device}' is not available .* --device cpu.$"):
        load_method("stn", device=device).fit(easy_problem()[0])


@each_method
def test_no_tensor_is_made_on_the_default_device(name):
    """A tensor that ignored `device` would land on meta, which holds no values."""
    problem, _ = easy_problem()
    expected = short_fit_scores(name, problem)
    with torch.device("meta"):
        scores = short_fit_scores(name, problem)
    np.testing.assert_array_equal(scores, expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@each_method
def test_cuda_gives_the_labels_of_the_cpu(name):
    problem, _ = easy_problem()
    cpu, cuda = (load_method(name, device=d).fit_predict(problem) for d in ("cpu", "cuda"))
    assert np.mean(cpu == cuda) >= 0.95


@each_method
def test_the_units_of_a_domain_do_not_matter(name):
    easy, _ = easy_problem()
    tiny, huge = 2.0**-200, 2.0**200
    scaled = Problem(
        tiny * easy.X_source,
        easy.y_source,
        huge * easy.X_target,
        easy.y_target,
        huge * easy.X_unlabeled,
    )
    np.testing.assert_array_equal(short_fit_scores(name, scaled), short_fit_scores(name, easy))


@each_method
def test_the_seed_alone_decides_and_global_state_is_kept(name):
    problem, _ = easy_problem()
    state = torch.get_rng_state()
    first, again, other = (short_fit_scores(name, problem, random_state=s) for s in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.tensor(1e-30) * 1e-10 > 0, "denormals are still flushed"


def test_overflow_is_declined_not_answered():
    with pytest.raises(NotApplicable, match="Lower learning_rate"):
        load_method("ssan", steps=20, learning_rate=1e20).fit_predict(easy_problem()[0])
