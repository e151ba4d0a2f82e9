"""Finding the engine behind whatever a user holds."""

from typing import Any

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.inputs.errors import InputError


def has_engine(env: Any) -> bool:
    """Whether it is an engine or one of our front ends, wrapped or not."""
    return isinstance(env, Engine) or hasattr(getattr(env, "unwrapped", env), "engine")


def engines_of(env: Any) -> list[Engine]:
    """One engine, or one for each member of another library's vector environment."""
    inner = getattr(env, "unwrapped", env)
    try:
        found = (
            [getattr(inner, "engine", inner)] if has_engine(env) else list(inner.get_attr("engine"))
        )
    except AttributeError:
        found = []
    if not found or not all(isinstance(engine, Engine) for engine in found):
        raise InputError(f"Expected a wsn-gym environment, not {inner!r:.60}.")
    return found


def engine_of(env: Any) -> Engine:
    """The engine behind any front end, wrapped or not. Of several alike, it is the first."""
    first, *others = engines_of(env)
    if any(other.config.identity() != first.config.identity() for other in others):
        raise InputError("These environments have different options. Make a policy for each.")
    return first
