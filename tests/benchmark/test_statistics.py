import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from helpers import CLUSTER
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.statistics import Comparison, holm, summarise

TASK = load_task(CLUSTER)


def frame(**scores):
    """A spec's first letter is its label."""
    columns = dict.fromkeys(TASK.metric_meanings, 0) | {
        "tags": "",
        "track": "none",
        "ran_under": "",
        "decision_us": 1,
    }
    return pd.DataFrame(
        columns | {"policy": spec[0], "spec": spec, "seed": seed, "score": score}
        for spec, values in scores.items()
        for seed, score in enumerate(values)
    )


def summary(table):
    return summarise(TASK.columns, table, Comparison(table), ["none"])


def test_holm_by_hand():
    corrected, levels = holm([0.04, 0.01, 0.03, 0.5])
    assert corrected == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert levels == pytest.approx([0.05 / 3, 0.05 / 4, 0.05 / 3, 0.05 / 3])


def test_students_sleep_data():
    """Student (1908): the paired t is 4.062, with p = 0.00283. Blocked by patient, F is t²."""
    comparison = Comparison(
        frame(
            a=[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2],
            b=[1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4],
        )
    )
    expected = [1.58, 0.8799, 1.2846, 0.002833]
    assert comparison.difference("b", "a") == pytest.approx(expected, rel=1e-3)
    assert comparison.anova(["a", "b"]) == pytest.approx((4.062**2, 0.002833), rel=1e-3)


def test_ranks_are_shared_and_runs_give_the_interval():
    noise = np.array([1, -1, 2, -2, 0, 0.5])
    found = summary(frame(a=50 + noise, b=49.9 - noise, c=20 + noise, d1=1 + noise, d2=3 + noise))
    assert found["rank"].to_dict() == {"a": 1, "b": 1, "c": 3, "d": 3}  # two runs prove little
    assert found.loc["d", "interval"] == pytest.approx(12.706, rel=1e-3)


def test_runs_that_agree_do_not_hide_the_spread_over_seeds():
    scores = np.array([10.0, 30, 20, 40])
    found = summary(frame(a1=scores, a2=scores))
    assert found.loc["a", "interval"] == pytest.approx(3.182 * stats.sem(scores), rel=1e-3)


def test_several_runs_on_both_sides_get_welchs_test():
    a, b = np.array([10.0, 12, 15]), np.array([5.0, 6, 4, 9])
    runs = {f"{n}{k}": [v] * 5 for n, values in (("a", a), ("b", b)) for k, v in enumerate(values)}
    expected = stats.ttest_ind(a, b, equal_var=False).pvalue
    assert Comparison(frame(**runs)).difference("a", "b").p_value == pytest.approx(expected)


@given(seed=st.integers(0, 1000), n_seeds=st.integers(3, 12))
def test_ranks_tests_and_intervals_never_disagree(seed, n_seeds):
    rng = np.random.default_rng(seed)
    table = frame(
        **{n: rng.normal(k, rng.uniform(0.1, 2), n_seeds) for k, n in enumerate("abcdefg")}
    )
    ranks, comparison = summary(table)["rank"], Comparison(table)
    for a, b in itertools.permutations("abcdefg", 2):
        found = comparison.difference(a, b)
        assert (found.p_value < 0.05) == (abs(found.mean) > found.half_width)
        if found.p_value < 0.05:
            assert np.sign(ranks[b] - ranks[a]) == np.sign(found.mean)


@pytest.mark.parametrize("n_seeds", [1, 2])
def test_too_few_seeds_claim_no_tie(n_seeds):
    assert summary(frame(a=[392, 480][:n_seeds], b=[65, 66][:n_seeds]))["rank"].tolist() == [1, 2]


def test_outliving_the_limit_beats_dying_just_before_it():
    table = frame(b=[200] * 9 + [199], a=[200] * 10)
    table["first_failure"] = table.score.where(table.score < 200) + 1
    assert summary(table)["rank"].to_dict() == {"a": 1, "b": 2}
