"""Policy folders: a trained agent as JSON and safetensors, never a pickle."""

import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any

import wsn_gym
from wsn_gym import InputError
from wsn_gym.envs.registry import load_task
from wsn_gym.envs.spaces import NodeBox

FORMAT_VERSION = 1
DESCRIPTION, WEIGHTS = "policy.json", "weights.safetensors"
# A folder may come from anyone, so it can name classes from these packages alone.
_TRUSTED = ("stable_baselines3.", "sb3_contrib.", "wsn_agents.", "torch.nn.modules.activation")
_TRAINING_ONLY = ("optimizer_class", "optimizer_kwargs")


def save(model: Any, folder: str | os.PathLike[str], **options: Any) -> Path:
    """Write a Stable-Baselines3 model as a folder that `--policy` and `make_policy` accept.

    The folder carries the options the model needs, such as its action mode. Any further
    `options` are noted as what it was trained on; they never change the network it is scored on.
    """
    space = model.observation_space
    if not isinstance(space, NodeBox):
        raise InputError("This model was not trained on a wsn-gym environment's own observations.")
    if getattr(model.get_vec_normalize_env(), "norm_obs", False):
        raise InputError(
            "This model was trained under VecNormalize, which a folder does not carry. "
            "Observations are already scaled: train with norm_obs=False."
        )
    config = load_task(space.env_id).config.from_options({**space.requires, **options})
    if clash := config.lacks(space.requires):
        raise InputError(f"The model was trained with {clash}, which the given options contradict.")
    kwargs = {k: v for k, v in model.policy_kwargs.items() if k not in _TRAINING_ONLY}
    return write_folder(Path(folder), model.policy, kwargs, {"trained_on": options})


def write_folder(folder: Path, policy: Any, kwargs: dict[str, Any], notes: dict[str, Any]) -> Path:
    """`kwargs` rebuild the policy, and `notes` say where it came from."""
    from safetensors.torch import save as serialise

    space = policy.observation_space
    description = {
        "format_version": FORMAT_VERSION,
        "version": wsn_gym.__version__,
        "env": space.env_id,
        "requires": _storable(space.requires),
        "n_nodes": space.n_nodes,
        "feature_names": space.feature_names,
        "class": _name_class(type(policy)),
        "kwargs": json.loads(json.dumps(kwargs, default=lambda v: {"class": _name_class(v)})),
        **notes,
    }
    tensors = {
        name: t.detach().cpu().clone().contiguous() for name, t in policy.state_dict().items()
    }
    text = json.dumps(description, indent=1, default=lambda v: getattr(v, "__name__", str(v)))
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (WEIGHTS, serialise(tensors)), (DESCRIPTION, f"{text}\n".encode()):
        (partial := folder / f".{name}.part").write_bytes(content)
        partial.replace(folder / name)
    return folder


def _storable(requires: dict[str, Any]) -> dict[str, Any]:
    """A user's own detector cannot be stored. Its columns are asked for by name instead."""
    return requires | {"detectors": [d for d in requires["detectors"] if isinstance(d, str)]}


def read_description(folder: Path) -> dict[str, Any]:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise InputError(f"{folder} is not a policy folder: it has no {DESCRIPTION}.")
    try:
        description = json.loads(path.read_bytes())
        version = description["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format {version}: it needs a newer wsn-gym.")
        names = "env", "requires", "n_nodes", "feature_names", "class", "kwargs"
        return {name: description[name] for name in names}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error!r}.") from None


def load_network(folder: Path, observation_space: NodeBox | None, action_space: Any) -> Any:
    """The folder's Stable-Baselines3 policy, on the CPU."""
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    description = read_description(folder)
    kwargs = {
        name: _find_class(value["class"]) if isinstance(value, dict) and "class" in value else value
        for name, value in description["kwargs"].items()
    }
    with torch.random.fork_rng([]):  # leave the caller's random numbers as they were
        policy = _find_class(description["class"])(
            observation_space, action_space, _no_rate, **kwargs
        )
    try:
        policy.load_state_dict(load_file(folder / WEIGHTS))
    except (SafetensorError, RuntimeError, FileNotFoundError) as error:
        raise InputError(f"{folder / WEIGHTS} cannot be loaded: {error}") from None
    return policy.eval()


def _no_rate(progress: float) -> float:
    return 0.0


def _name_class(cls: Any) -> str:
    name = f"{getattr(cls, '__module__', '')}:{getattr(cls, '__name__', cls)}"
    if not isinstance(cls, type) or not name.startswith(_TRUSTED):
        raise InputError(
            f"A policy folder holds no code, so it cannot hold {name}. "
            "Use model.save() and pass the zip as the policy."
        )
    return name


def _find_class(name: str) -> Any:
    from torch import nn

    module, _, attribute = name.partition(":")
    found = getattr(import_module(module), attribute, None) if name.startswith(_TRUSTED) else None
    if not (isinstance(found, type) and issubclass(found, nn.Module)):
        raise InputError(f"A policy folder cannot name the class {name!r}.")
    return found
