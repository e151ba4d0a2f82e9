"""Small functions such as users write, so that `bench` can time what calling them costs."""

from typing import Any

from wsn_gym import Attack
from wsn_gym.jit.rows import Array


def charge(world: Any) -> None:
    world.energy_j += 1e-5


def poorest_j(view: Any) -> Array:
    return view.energy_j.min(axis=1)


class Dropper(Attack):
    def act(self, view: Any) -> dict[str, Any]:
        return {"drop": 0.5}
