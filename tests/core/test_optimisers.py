import numpy as np
import pytest

from wsn_gym.optimisers import mrfo

BOX = np.full(30, -100), np.full(30, 100)


@pytest.mark.parametrize(("optimum", "limit"), [(0, 1e-100), (30, 1e-4)])
@pytest.mark.parametrize("seed", range(3))
def test_mrfo_solves_the_sphere(optimum, limit, seed):
    found = mrfo(lambda x: ((x - optimum) ** 2).sum(axis=1), *BOX, iterations=500, seed=seed)
    assert found.value < limit
    assert found.value == ((found.best - optimum) ** 2).sum() == found.history[-1]


def test_mrfo_stays_in_its_box_and_budget():
    tried = []
    found = mrfo(
        lambda x: (tried.append(x.copy()), x.sum(axis=1))[1], [1, 2], [3, 4], iterations=20
    )
    tried = np.concatenate(tried)
    assert len(tried) == 30 * 41 and (tried >= [1, 2]).all() and (tried <= [3, 4]).all()
    assert (np.diff(found.history) <= 0).all()
