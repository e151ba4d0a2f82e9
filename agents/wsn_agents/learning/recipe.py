"""What a training run is to do: hyperparameter files, with the user's changes laid over them."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wsn_gym import InputError
from wsn_gym.commands import parse_assignments, read_toml, unknown, whole_number
from wsn_gym.constants import FIRST_LEADERBOARD_SEED
from wsn_gym.tasks import load_task

FOLDER = Path(__file__).parent.parent / "hyperparameters"
# Tables that are passed on as keyword arguments, and so take keys beyond those in the file.
_OPEN_TABLES = ("model", "policy", "options", "router")
_NETWORK_OPTIONS = {"scenario", "layout", "n_nodes", "field_m", "sink", "links"}
_NODE_LISTS = "initial_energy_j", "harvest_j_per_step", "packets_per_s", "attacker_placement"


class Recipe(NamedTuple):
    env_id: str
    algo: str
    seed: int
    sets: tuple[str, ...]  # the user's options, as key=value
    changes: tuple[str, ...]  # and hyperparameters
    hyper: dict[str, Any]
    given: Mapping[str, Any] | None = None  # from Python, the objects that `sets` only describes

    def _own(self) -> dict[str, Any]:
        return parse_assignments(self.sets) if self.given is None else dict(self.given)

    def options(self) -> dict[str, Any]:
        return {k: v for k, v in (self.hyper["options"] | self._own()).items() if k != "network"}

    def objects(self) -> dict[str, Any]:
        """The user's options with the functions and classes that `sets` only names."""
        return dict(sorted(self._own().items()))

    def network(self) -> Any:
        """The user's class, or None."""
        return self._own().get("network")

    def mixed(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The options of one entry of a mixture. The user's own win.

        `battery` scales whatever batteries result, and `brief` cuts episodes to so many steps.
        Both give more layouts in the same time.
        """
        own, changes = self.options(), dict(changes)
        scale, brief = changes.pop("battery", 1), changes.pop("brief", 0)
        by_node = {name for name in _NODE_LISTS if np.ndim(own.get(name, 0))}
        if "attacker_placement" in by_node:  # the list decides the share
            changes.pop("attacker_share", None)
        if by_node or own.keys() & _NETWORK_OPTIONS:  # the user chose a network: mix in no other
            changes = {k: v for k, v in changes.items() if k not in _NETWORK_OPTIONS}
        config = self.config(options := changes | own)
        options |= {"max_episode_steps": brief} if brief else {}
        if config.has_events or config.harvests:  # their gifts would not shrink too
            return options
        if config.battery_tiers:
            return options | {"battery_tiers": [(j * scale, s) for j, s in config.battery_tiers]}
        return options | {"initial_energy_j": config.batteries_j * scale}

    def config(self, options: Mapping[str, Any] | None = None) -> Any:
        """Of the user's options, or of those that `mixed` gave."""
        given = {k: v for k, v in (options or self.options()).items() if k != "max_episode_steps"}
        return load_task(self.env_id).config.from_options(given)


def algorithms() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def _defaults(algo: str) -> dict[str, Any]:
    """A file that is `like` another holds only what differs."""
    own = tomllib.loads((FOLDER / f"{algo}.toml").read_text("utf-8"))
    hyper = _defaults(own.pop("like")) if "like" in own else {}
    _merge(hyper, own)
    return hyper


def make_recipe(
    env_id: str,
    algo: str,
    seed: int,
    sets: Sequence[str],
    changes: Sequence[str],
    file: Path | None = None,
    given: Mapping[str, Any] | None = None,
) -> Recipe:
    """A file's top level holds the defaults, and its `[for.ENV]` tables what differs there.

    `[for.ENV.when.CASE]` applies on top of that. A case is an action mode, a value of `end`, or
    `steering`. `[for.other]` serves an environment that the file does not name, in any action mode.
    """
    if algo not in algorithms():
        raise unknown("algorithm", algo, algorithms())
    if not 0 <= seed < FIRST_LEADERBOARD_SEED // 2:
        raise InputError(f"A training seed must be below {FIRST_LEADERBOARD_SEED // 2:,}.")
    task, hyper = load_task(env_id), _defaults(algo)
    envs = hyper.pop("for")
    if "other" in envs:
        envs.setdefault(task.id, envs["other"] | {"action_modes": [*task.actions]})
    if task.id not in envs:
        fitting = [a for a in algorithms() if {task.id, "other"} & _defaults(a)["for"].keys()]
        raise InputError(
            f"{algo} trains on {', '.join(envs)}. For {task.id}, use one of: {', '.join(fitting)}."
        )
    changes = (*_assignments(read_toml(file) if file else {}), *changes)
    by_case = envs[task.id].pop("when", {})
    _merge(hyper, envs[task.id])
    recipe = Recipe(task.id, algo, seed, tuple(sets), tuple(changes), hyper, given)
    config = recipe.config()
    for case in config.action, getattr(config, "end", ""), "steering" * config.steers:
        _merge(hyper, by_case.get(case, {}))
    for dotted, value in parse_assignments(changes).items():
        *tables, name = dotted.split(".")
        change = {name: value}
        for table in reversed(tables):
            change = {table: change}
        _change(hyper, change)
    for name in sorted(hyper.keys() & {"validations", "validation_seeds", "episode_steps"}):
        whole_number(name, hyper[name], 1)
    if hyper.get("mixture") == []:
        raise InputError("The mixture needs at least one entry, such as {}.")
    if (network := recipe.network()) is not None:
        if not hyper["learner"].startswith("from_reward"):
            raise InputError(f"{algo} has its own network. Yours can be trained by grpo and es.")
        if not callable(network) or not hasattr(network, "forward"):
            raise InputError(f"network must be a torch.nn.Module class, not {network!r:.60}.")
    fitting = [mode for mode in hyper["action_modes"] if mode in task.actions]
    if (action := recipe.config().action) not in fitting:
        raise InputError(
            f"{algo} does not fit action={action}. Use --set action={' or '.join(fitting)}."
        )
    return recipe


def _assignments(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """A file's values as `--hp` takes them, so that the run's record has the whole command."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _assignments(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}={value!r}"


def _merge(base: dict[str, Any], over: Mapping[str, Any]) -> None:
    for name, value in over.items():
        if isinstance(value, dict) and isinstance(base.get(name), dict):
            _merge(base[name], value)
        else:
            base[name] = value


def _change(base: dict[str, Any], over: Mapping[str, Any], prefix: str = "") -> None:
    """As `_merge`, but a name that nothing would read, or a value of the wrong kind, is refused."""
    for name, value in over.items():
        if name not in base:
            nested = [
                f"{t}.{k}" for t, table in base.items() if isinstance(table, dict) for k in table
            ]
            raise unknown("hyperparameter", prefix + name, [prefix + k for k in (*base, *nested)])
        kind = type(base[name])
        if kind is int and isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, (int, float) if kind is float else kind):
            raise InputError(f"The hyperparameter {prefix}{name} must be of type {kind.__name__}.")
        if isinstance(value, dict) and name not in _OPEN_TABLES:
            _change(base[name], value, f"{prefix}{name}.")
        else:
            _merge(base, {name: value})
