"""Wireless sensor networks as Gymnasium and PettingZoo environments.

Importing this package registers the environments. Everything else loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wsn_gym.envs.registry import register_all

if TYPE_CHECKING:
    from wsn_gym.benchmark.bound import lifetime_bound
    from wsn_gym.benchmark.evaluation import evaluate
    from wsn_gym.benchmark.policy import Policy
    from wsn_gym.benchmark.registry import make_policy, policy_needs
    from wsn_gym.benchmark.tuning import TUNED, Search
    from wsn_gym.core.errors import InputError
    from wsn_gym.detectors.loading import load_detector
    from wsn_gym.envs.parallel import parallel_env
    from wsn_gym.envs.sb3 import make_sb3_vec_env

__version__ = "0.1.0"
__all__ = [
    "TUNED",
    "InputError",
    "Policy",
    "Search",
    "evaluate",
    "lifetime_bound",
    "load_detector",
    "make_policy",
    "make_sb3_vec_env",
    "parallel_env",
    "policy_needs",
]

_HOMES = {
    "TUNED": "benchmark.tuning",
    "Search": "benchmark.tuning",
    "InputError": "core.errors",
    "Policy": "benchmark.policy",
    "evaluate": "benchmark.evaluation",
    "lifetime_bound": "benchmark.bound",
    "load_detector": "detectors.loading",
    "make_policy": "benchmark.registry",
    "make_sb3_vec_env": "envs.sb3",
    "policy_needs": "benchmark.registry",
    "parallel_env": "envs.parallel",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wsn_gym' has no attribute {name!r}")
    return getattr(import_module(f"wsn_gym.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


register_all()
