import numpy as np
import pytest
from scipy import stats

from benchmarks.report_calibration import SCENARIOS, Scenario, rejection_rates
from hdabench.report.inference import (
    BLOCKS,
    NO_GAIN,
    Differences,
    Gain,
    accuracy_effects,
    block_effects,
    holm,
    paired_gain,
    rank_methods,
)

VALUES = np.random.default_rng(0).normal(0.02, 0.03, 10)


def differences(values, labeled_share=0.0):
    return Differences(
        np.arange(len(values)), values, np.zeros((len(values), BLOCKS)), labeled_share
    )


def test_without_overlap_it_is_the_paired_t_test():
    gain, plain = paired_gain([differences(VALUES)]), stats.ttest_1samp(VALUES, 0)
    assert gain.p == pytest.approx(plain.pvalue)
    assert gain.mean + gain.margin == pytest.approx(plain.confidence_interval().high)


def test_shared_labels_add_nadeau_and_bengios_term():
    error = np.sqrt((1 / 10 + 0.25) * VALUES.var(ddof=1))
    assert paired_gain([differences(VALUES, 0.25)]).margin == pytest.approx(
        stats.t.ppf(0.975, 9) * error
    )


def test_a_repeated_task_is_no_new_evidence():
    task = differences(VALUES, 0.1)
    assert paired_gain([task] * 3).p == pytest.approx(paired_gain([task]).p)


def test_degenerate_differences():
    assert paired_gain([differences(np.zeros(5))]) == NO_GAIN
    assert paired_gain([differences(np.array([0.5]))]) == Gain(0.5)
    assert paired_gain([differences(np.full(7, 0.1))]).p == pytest.approx(
        stats.binomtest(7, 7).pvalue
    )


def test_accuracy_effects_are_the_jackknife():
    rng = np.random.default_rng(1)
    rows, correct = rng.permutation(500)[:300], rng.random(300) < 0.7
    jackknife = block_effects(rows, lambda kept: correct[kept].mean())
    np.testing.assert_allclose(accuracy_effects(rows, correct), jackknife, atol=1e-15)


def test_holm_steps_down_and_never_decreases():
    raw = {"a": 0.01, "b": 0.04, "c": 0.03, "d": 0.005, "untested": None}
    adjusted = holm({name: Gain(1, 1, p) for name, p in raw.items()})
    assert [gain.p for gain in adjusted.values()] == pytest.approx([0.03, 0.06, 0.06, 0.02, None])


def test_ranks_and_critical_difference():
    ranking = rank_methods({"c": [1] * 14, "a": [3] * 14, "b": [2] * 14, "d": [1] * 14})
    assert list(ranking.mean_ranks.items()) == [("a", 1), ("b", 2), ("c", 3.5), ("d", 3.5)]
    assert ranking.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    assert ranking.friedman_p == pytest.approx(stats.chi2.sf(42, 3))


def test_equal_methods_are_rarely_told_apart_and_unequal_ones_are():
    equal = rejection_rates(Scenario(160), 1, trials=300)
    assert equal["hdabench"] <= 0.06 < equal["plain t"]
    assert rejection_rates(Scenario(960), 1.1, trials=20)["hdabench"] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_calibration(scenario):
    assert rejection_rates(scenario, 1, trials=400)["hdabench"] <= 0.065
