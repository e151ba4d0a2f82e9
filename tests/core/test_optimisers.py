import numpy as np
import pytest

from wsn_gym import InputError
from wsn_gym.optimisers import OPTIMISERS, mrfo
from wsn_gym.optimisers.kingfisher import tent_map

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


@pytest.mark.parametrize("name", OPTIMISERS)
def test_every_optimiser_beats_random_search(name):
    def bowl(points):
        return ((points - [3, -2, 1, 4]) ** 2).sum(axis=1)

    low, high = np.full(4, -10), np.full(4, 10)
    found = OPTIMISERS[name](bowl, low, high, population=20, iterations=100, seed=1)
    assert found.value < bowl(np.random.default_rng(0).uniform(low, high, (4000, 4))).min() / 2
    assert len(found.history) == 100 and found.value == pytest.approx(bowl(found.best[None]).item())


def test_tent_map():
    expected = [0.7363, 0.524763, 0.945722, 0.108014, 0.214948]
    assert tent_map(0.37, 5) == pytest.approx(expected, abs=1e-6)


def test_differential_evolution_names_its_least_population():
    with pytest.raises(InputError, match="5 or more"):
        OPTIMISERS["de"](lambda x: x.sum(axis=1), [0], [1], population=4)
