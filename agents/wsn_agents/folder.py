"""Policy folders: a trained agent as JSON and safetensors, never a pickle."""

import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any

import wsn_gym
from wsn_gym import InputError
from wsn_gym.models import NodeBox, refuse_wrapped, takes_masks
from wsn_gym.storage import (
    MARK,
    check_version,
    is_ours,
    reading,
    refuse_to_replace,
    replacing,
)
from wsn_gym.tasks import load_task

FORMAT_VERSION = 1
DESCRIPTION, WEIGHTS = "policy.json", "weights.safetensors"
OWN_NETWORK = "own:"  # before the name of a user's class
# A folder may come from anyone, so it can name classes from these packages alone.
_TRUSTED = ("stable_baselines3.", "sb3_contrib.", "wsn_agents.", "torch.nn.modules.activation")
_TRAINING_ONLY = ("optimizer_class", "optimizer_kwargs")


def save(model: Any, folder: str | os.PathLike[str], **options: Any) -> Path:
    """Write a Stable-Baselines3 model as a folder that `--policy` and `make_policy` accept.

    The folder holds no pickle. It carries the options that the model needs.

    Args:
        model: The model.
        folder: Where to write it.
        **options: A note of what it was trained on. They do not change how it is scored.

    Returns:
        The folder.

    Example:
        >>> model = PPO(NodePolicy, wsn_gym.make_sb3_vec_env("WSNCluster-v0"))
        >>> save(model, "agent").name
        'agent'
    """
    space = model.observation_space
    normaliser = model.get_vec_normalize_env()
    if normaliser and normaliser.norm_obs:
        raise InputError(
            "This model was trained under VecNormalize, which a folder does not carry. "
            "Observations are already scaled: train with norm_obs=False."
        )
    refuse_wrapped("This model", space, model.action_space, model._last_obs)
    config = load_task(space.env_id).config.from_options({**space.requires, **options})
    if clash := config.lacks(space.requires):
        raise InputError(f"The model was trained with {clash}, which the given options contradict.")
    kwargs = {k: v for k, v in model.policy_kwargs.items() if k not in _TRAINING_ONLY}
    kwargs |= {"use_sde": True} if getattr(model, "use_sde", False) else {}
    notes = {"masked": takes_masks(model), "trained_on": options}
    return write_folder(Path(folder), model.policy, kwargs, notes)


def write_folder(folder: Path, policy: Any, kwargs: dict[str, Any], notes: dict[str, Any]) -> Path:
    """`kwargs` rebuild the policy, and `notes` say where it came from."""
    from safetensors.torch import save as serialise

    space = policy.observation_space
    description = {
        "format_version": FORMAT_VERSION,
        "version": wsn_gym.__version__,
        **describe_space(space),
        "requires": _storable(space.requires),
        "masked": getattr(policy, "trained_with_masks", False),
        "class": _name_class(type(policy)),
        "kwargs": json.loads(json.dumps(kwargs, default=lambda v: {"class": _name_class(v)})),
        **notes,
    }
    tensors = {
        name: t.detach().cpu().clone().contiguous() for name, t in policy.state_dict().items()
    }
    text = json.dumps(description, indent=1, default=lambda v: getattr(v, "__name__", str(v)))
    if not is_ours(folder / DESCRIPTION):  # else the weights beside it are ours too
        refuse_to_replace([folder / DESCRIPTION, folder / WEIGHTS])
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / DESCRIPTION) as described, replacing(folder / WEIGHTS) as weights:
        weights.write_bytes(serialise(tensors, {"made_by": MARK}))
        described.write_text(f"{text}\n", "utf-8")
    return folder


def describe_space(space: Any) -> dict[str, Any]:
    """What a stored agent must know of the observations on which it was trained."""
    names = "requires", "n_nodes", "feature_names", "steers", "one_row"
    return {"env": space.env_id} | {name: getattr(space, name) for name in names}


def _storable(requires: dict[str, Any]) -> dict[str, Any]:
    """A user's own detector cannot be stored. Its columns are asked for by name instead."""
    return requires | {"detectors": [d for d in requires["detectors"] if isinstance(d, str)]}


def read_description(folder: Path) -> dict[str, Any]:
    path = folder / DESCRIPTION
    if not path.is_file():
        raise InputError(f"{folder} is not a policy folder: it has no {DESCRIPTION}.")
    with reading(path):
        description = json.loads(path.read_bytes())
        check_version(path, description["format_version"], FORMAT_VERSION)
        kinds = {"env": str, "requires": dict, "n_nodes": int, "feature_names": tuple}
        kinds |= {"class": str, "kwargs": dict}
        # Folders from before the entry `masked` show it by their class or their recipe.
        origin = description["class"] + description.get("recipe", {}).get("algo", "")
        masked = description.get("masked", "maskable" in origin)
        router = description.get("recipe", {}).get("hyper", {}).get("router", {})
        found = {name: kind(description[name]) for name, kind in kinds.items()}
        found |= {name: bool(description.get(name)) for name in ("steers", "one_row")}
        return found | {"masked": masked, "router": router}


def read_classes(folder: Path) -> tuple[Any, dict[str, Any]]:
    """The class of the folder's policy, and the keyword arguments that rebuild it."""
    description = read_description(folder)
    kwargs = {
        name: _find_class(value["class"]) if isinstance(value, dict) and "class" in value else value
        for name, value in description["kwargs"].items()
    }
    return _find_class(description["class"]), kwargs


def load_network(
    folder: Path, observation_space: NodeBox | None, action_space: Any, own: Any = None
) -> Any:
    """The folder's policy, on the CPU. `own` is the user's class, if it was trained with one."""
    import torch
    from safetensors.torch import load_file

    with reading(folder / DESCRIPTION):
        cls, kwargs = read_classes(folder)
    if (name := str(kwargs.get("network", ""))).startswith(OWN_NETWORK):
        if not callable(own):
            raise InputError(
                f"{folder} holds the weights of your own network, and a folder runs no code by "
                "itself. Name the class too: "
                f"{folder},network=file.py:{name.removeprefix(OWN_NETWORK)}"
            )
        kwargs["network"] = own
    elif own is not None:
        raise InputError(f"{folder} has a built-in network, so leave out network=.")
    # The caller's random numbers stay as they were.
    with reading(folder / DESCRIPTION), torch.random.fork_rng([]):
        policy = cls(observation_space, action_space, no_rate, **kwargs)
    with reading(folder / WEIGHTS):
        policy.load_state_dict(load_file(folder / WEIGHTS))
    return policy.eval()


def no_rate(progress: float) -> float:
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
