"""Detectors' data from our own simulator. Its labels are simulated ground truth."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wsn_gym.detectors.catalogue import KINDS, TRAINING_RUNS, Kind
from wsn_gym.envs.detection import Telemetry
from wsn_gym.envs.engine import Engine
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.play import play
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.specs import as_text, parse_assignments
from wsn_gym.policies.registry import Entrant
from wsn_gym.study.evaluation import evaluation_config

FIRST_DATA_SEED = TRAINING_RUNS.start
_CLUSTERING = (
    "leach,p=0.14",
    "leach,p=0.05",
    "leach,p=0.25",
    "deec,p=0.2",
    "heed,radius_m=50,c_prob=0.05",
)
_ROUTING = (
    "rpl-tuned,margin_db=7.5,power_dbm=0",
    "rpl-tuned,margin_db=3,power_dbm=0",
    "noise-aware,margin_db=4.5,gain=0.6",
)
_THRESHOLDS = "least_trust=0.5,prior=60"
_ATTACKED: dict[str, Sequence[Any]] = {
    "attacker_share": (0.1, 0.1, 0.2, 0.3, 0.5),
    "attack_intensity": (1, 1, 1, 0.6, 0.3),
    "attack_duty": (1, 1, 1, 0.5),
    "n_nodes": (60, 100, 100, 200),
}


class Mix(NamedTuple):
    """What a run draws from: its policy, and each of its options."""

    policies: Sequence[str]
    options: Mapping[str, Sequence[Any]]


def _defended(bases: Sequence[str]) -> tuple[str, ...]:
    """A detector must also read networks in which its own verdicts are acted on."""
    return (
        *bases,
        *(f"trust,{_THRESHOLDS},base='{base}'" for base in bases),
        f"oracle,base='{bases[0]}'",
    )


MIXES = {
    "WSNCluster-v0": Mix(
        _CLUSTERING,
        {
            "scenario": ("field-200", "field-200", "far-sink", "three-tier"),
            "n_nodes": (100, 100, 250),
            "max_rounds": (400,),
        },
    ),
    "WSNRouting-v0": Mix(
        (*_ROUTING, "rpl-tuned,margin_db=6,power_dbm=-3"),
        {
            "scenario": ("mesh-100", "mesh-100", "mobile-100"),
            "packets_per_s": (0.1, 0.3, 0.3, 0.8),
            "duration_s": (150,),
        },
    ),
    "WSNClusterAttack-v0": Mix(
        _defended(_CLUSTERING[:1] * 2 + _CLUSTERING), _ATTACKED | {"max_rounds": (180,)}
    ),
    "WSNRoutingAttack-v0": Mix(
        _defended(_ROUTING), _ATTACKED | {"duration_s": (150, 150, 300, 1000)}
    ),
}


def detector_for(env_id: str) -> str:
    return next(name for name, kind in KINDS.items() if kind.env_id == load_task(env_id).id)


def simulate_run(
    env_id: str, seed: int, policies: Sequence[str], sets: Sequence[str], n_kept: int
) -> pd.DataFrame:
    """One episode's rows, for `n_kept` of its nodes. `sets` and `policies` override the mix."""
    task, rng, fixed = load_task(env_id), np.random.default_rng(seed), parse_assignments(sets)
    mix, kind = MIXES[task.id], KINDS[detector_for(env_id)]
    choices = dict(mix.options)
    if task.base_id:
        choices["attack"] = ("none", "mixed", "mixed", "mixed", *task.config.attacks)
    if fixed.keys() & {"layout", "links", "initial_energy_j"}:
        choices.pop("n_nodes", None)
    options = {
        name: values[int(rng.integers(len(values)))] for name, values in choices.items()
    } | fixed
    entrant = Entrant.of(str(rng.choice(policies or mix.policies)))
    asked = evaluation_config(task, options)
    config = entrant.configure(task.id, asked)
    if overruled := asked.overruled_by(config):
        raise InputError(
            f"{entrant.label} runs only with {as_text(overruled)}, which --set contradicts. "
            "Choose policies that fit with --policy."
        )
    recorder = _Recorder(kind, np.sort(rng.permutation(config.n_nodes)[:n_kept]))
    play(task.id, config, entrant.build, [seed], recorder)
    return recorder.table().assign(run=seed)


class _Recorder:
    def __init__(self, kind: Kind, nodes: Any) -> None:
        self._kind, self._nodes = kind, nodes
        self._inputs: list[Any] = []
        self._labels: list[Any] = []

    def __call__(self, engine: Engine, obs: Any) -> None:
        if not self._inputs:
            self._telemetry = Telemetry(engine.task, engine.features, self._kind.inputs, "The data")
        rows = obs.reshape(1, engine.config.n_nodes, -1)
        self._inputs.append(self._telemetry.read(engine.task, engine.state, rows)[0, self._nodes])
        labels = self._kind.label(engine.state, engine.config)[0, self._nodes]
        living = engine.state.alive[0, self._nodes] | self._kind.looks_ahead
        self._labels.append(labels if living.all() else np.where(living, labels, None))

    def table(self) -> pd.DataFrame:
        ahead = int(self._kind.looks_ahead)
        inputs = np.array(self._inputs[: len(self._inputs) - ahead])
        labels = np.array(self._labels[ahead:])
        steps, nodes = np.meshgrid(np.arange(len(inputs)), self._nodes)
        table = pd.DataFrame(
            inputs.swapaxes(0, 1).reshape(steps.size, -1), columns=self._kind.inputs
        )
        return table.assign(node=nodes.ravel(), step=steps.ravel(), label=labels.T.ravel())


def simulate(
    env_id: str, runs: int, first_seed: int, job: tuple[Any, ...], map_runs: Callable[..., Any]
) -> pd.DataFrame:
    """`job` is the rest of `simulate_run`'s arguments, and `map_runs` spreads the runs."""
    if first_seed < 0:
        raise InputError("The seed must be 0 or more.")
    seeds = range(FIRST_DATA_SEED + first_seed, FIRST_DATA_SEED + first_seed + runs)
    table = pd.concat(
        map_runs(simulate_run, [(env_id, seed, *job) for seed in seeds]), ignore_index=True
    )
    first = ["run", "node", "step", "label"]
    return table[first + [name for name in table if name not in first]]
