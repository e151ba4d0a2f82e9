"""Detectors' data from our own simulator. Its labels are simulated ground truth."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wsn_gym.core.arrays import nodes_m
from wsn_gym.core.benchmarking import Dataset
from wsn_gym.detectors.catalogue import TRAINING_RUNS
from wsn_gym.detectors.tables.features import TRUTHS
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.engine.detection import Telemetry
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.play import play
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.specs import as_text, in_force, parse_assignments
from wsn_gym.policies.registry import PolicySpec
from wsn_gym.study.evaluation import evaluation_config

FIRST_DATA_SEED = TRAINING_RUNS.start


def simulate_run(
    env_id: str, seed: int, policies: Sequence[str], sets: Sequence[str], n_kept: int
) -> pd.DataFrame:
    """One episode's rows, for `n_kept` of its nodes. `sets` and `policies` override the mix."""
    task, rng, fixed = load_task(env_id), np.random.default_rng(seed), parse_assignments(sets)
    if (mix := task.dataset) is None:
        raise InputError(f"{task.id} does not say what a data set of it holds.")
    choices = dict(mix.options)
    if fixed.keys() & {"layout", "links", "initial_energy_j"}:
        choices.pop("n_nodes", None)
    drawn = {name: values[int(rng.integers(len(values)))] for name, values in choices.items()}
    texts = in_force([*(f"{name}={value}" for name, value in drawn.items()), *sets])
    policy_spec = PolicySpec.of(policy := str(rng.choice(policies or mix.policies)))
    asked = evaluation_config(task, drawn | fixed)
    config = policy_spec.configure(task.id, asked)
    if overruled := asked.overruled_by(config):
        raise InputError(
            f"{policy_spec.label} runs only with {as_text(overruled)}, which --set contradicts. "
            "Choose policies that fit with --policy."
        )
    recorder = _Recorder(mix, np.sort(rng.permutation(config.n_nodes)[:n_kept]))
    play(task.id, config, policy_spec.build, [seed], recorder)
    return recorder.table().assign(run=seed, run_policy=policy, run_options=", ".join(texts))


class _Recorder:
    def __init__(self, dataset: Dataset, nodes: Any) -> None:
        self._dataset, self._nodes = dataset, nodes
        self._inputs: list[Any] = []
        self._labels: list[Any] = []
        self._truths: list[Any] = []

    def __call__(self, engine: Engine, obs: Any) -> None:
        if not self._inputs:
            self._telemetry = Telemetry(
                engine.task, engine.features, self._dataset.inputs, "The data"
            )
        rows = obs.reshape(1, engine.config.n_nodes, -1)
        self._inputs.append(self._telemetry.read(engine.task, engine.state, rows)[0, self._nodes])
        net = engine.state[0]
        self._truths.append(np.column_stack([net.energy_j, nodes_m(net)])[self._nodes])
        labels = self._dataset.label(engine.state, engine.config)[0, self._nodes]
        living = engine.state.alive[0, self._nodes] | self._dataset.looks_ahead
        self._labels.append(labels if living.all() else np.where(living, labels, None))

    def table(self) -> pd.DataFrame:
        ahead = int(self._dataset.looks_ahead)
        inputs = np.concatenate([self._inputs, self._truths], axis=2, dtype=np.float32)
        inputs, names = inputs[: len(inputs) - ahead], [*self._dataset.inputs, *TRUTHS]
        labels = np.array(self._labels[ahead:])
        steps, nodes = np.meshgrid(np.arange(len(inputs)), self._nodes)
        table = pd.DataFrame(
            inputs.swapaxes(0, 1).reshape(steps.size, -1), columns=names[: inputs.shape[2]]
        )
        return table.assign(node=nodes.ravel(), step=steps.ravel(), label=labels.T.ravel())


def simulate(
    env_id: str, runs: int, first_seed: int, job: tuple[Any, ...], map_runs: Callable[..., Any]
) -> pd.DataFrame:
    """`job` is the rest of `simulate_run`'s arguments, and `map_runs` spreads the runs."""
    seeds = range(FIRST_DATA_SEED + first_seed, FIRST_DATA_SEED + first_seed + runs)
    table = pd.concat(
        map_runs(simulate_run, [(env_id, seed, *job) for seed in seeds]), ignore_index=True
    )
    first = ["run", "node", "step", "label"]
    return table[first + [name for name in table if name not in first]]
