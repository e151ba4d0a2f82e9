"""Population-based minimisers over a box, as plain functions with one signature."""

from collections.abc import Callable

from wsn_gym.optimisers.common import Result
from wsn_gym.optimisers.kingfisher import ch_pko, pko
from wsn_gym.optimisers.manta_ray import mrfo
from wsn_gym.optimisers.rivals import de, ga, honey_badger, pso, woa

OPTIMISERS: dict[str, Callable[..., Result]] = {
    function.__name__.replace("_", "-"): function
    for function in (ch_pko, pko, pso, woa, honey_badger, de, ga, mrfo)
}

__all__ = [
    "OPTIMISERS",
    "Result",
    "ch_pko",
    "de",
    "ga",
    "honey_badger",
    "mrfo",
    "pko",
    "pso",
    "woa",
]
