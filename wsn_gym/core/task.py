"""What a kind of network tells the engine about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from wsn_gym.core.actions import ActionMode
from wsn_gym.core.arrays import NETWORK_ARRAYS, Exposed
from wsn_gym.core.benchmarking import Bound, Dataset, Suite, Timing, Tracks
from wsn_gym.core.driver import Advance, LookAhead, build_advance, build_look_ahead
from wsn_gym.core.features import Feature, appended_features
from wsn_gym.core.metrics import added_meanings
from wsn_gym.core.showing import NETWORK_TRACES, Column, Scene, Trace
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network
from wsn_gym.physics.topology import index_sizes


def network_settings(
    config: Any,
    columns: tuple[Feature, ...],
    n_causes: int = 1,
    n_neighbours: int = 1,
    renews_lists: bool = False,
) -> dict[str, Any]:
    """The config's settings, and the sizes of the arrays that every `Network` has."""
    settings, appended = config.settings(), appended_features(config)
    sunlight = config.sunlight[: -(-settings["max_steps"] // config.harvest_row_steps)]
    return (
        settings
        | index_sizes(config.n_nodes, n_neighbours, renews_lists and config.speed_range_m[1] > 0)
        | {
            "n_causes": n_causes,
            "n_columns": len(columns),
            "per_unit": [1 / feature.scale for feature in columns],
            "limits": [(feature.low, feature.high) for feature in columns],
            "n_appended": len(appended),
            "appended_units": np.reshape([(f.offset, f.scale) for f in appended], (-1, 2)),
            "n_sunlight_rows": len(sunlight),
            "sunlight": sunlight,
        }
    )


# The columns that results and their summaries have beside a task's metrics.
_TABLE_NAMES = """policy seed spec run tags track case step env bound ran_under decision_us rank
ranked oracle episodes runs interval of_bound outlived place format_version coverage coverage_steps
energy_given_j energy_taken_j"""


def _own_metric(index: int, state: Network) -> Array:
    return state.own_metrics[:, index]


@kernel
def _nothing(net: Network) -> None:
    pass


def _plain_scene(net: Any) -> Scene:
    return Scene(f"step {net.step}, {net.n_alive} alive", np.full(net.n_nodes, -1), {})


@dataclass(frozen=True)
class Task:
    """One environment. Pass it to `wsn_gym.register`.

    Args:
        id: Its Gymnasium id, such as "Beacon-v0".
        summary: One line for `wsn-gym list`.
        config: Its options, as a subclass of `NetworkConfig`.
        actions: Its action modes, by name, in the order of `config.action_modes`.
        features: A function from the config to the columns of a node's row.
        state: Its arrays, as a subclass of `Network`.
        begin: A kernel `(net)` that starts an episode.
        play: A kernel `(net, action)` that plays a step. It returns the reward, and whether the
            episode is over. The action is flat float32, and is not clipped.
        observe: A kernel `(net, obs)` that writes the flat observation.
        metrics: A function from one network's state to a dict, which has `score` and `steps`.
        metric_meanings: What each metric is.
        description: What a step is, and how an episode ends, for `help(env)`.
        reward_meanings: What each built-in reward is.
        settings: A function from the config and the features to the state's settings.
        exposed: The arrays that users' rewards and features may read.
        telemetry: The arrays that detectors may read beside the observation.
        columns: What tables show. The score comes first.
        columns_under: A function from a config and `columns` to those that suit that config.
        breakdowns: For each stacked figure, its axis label and the metrics that add up to it.
        traces: What is drawn step by step.
        step_label: What those figures call a step.
        reference_policy: The tuned classic protocol.
        evaluation_options: The defaults that `evaluate` changes.
        tuning_goals: Pairs of a metric that tuning maximises and the options under which it
            does. A later goal serves where the one before is at most `least_telling_score`.
        least_telling_score: See `tuning_goals`.
        own_rewards: A function from one network's state to (N,) rewards, for PettingZoo.
        scene: A function from one network's state to its `Scene`.
        markers: For each role in a scene, a Matplotlib marker and colour.
        tracks: The rules under which policies are ranked apart.
        suite: Its tables in a suite.
        dataset: What `wsn-gym dataset` records.
        bound: An upper bound on its score.
        timing: How `wsn-gym bench` drives it.
        base_id: The id of the environment that this one puts under attack.
        settle: A kernel `(net)` that renews what follows from positions. It runs after `begin` and
            `play`, and with `net.was_moved` set before a step in which events moved something.
        carried: To make `what_if` quicker, the arrays that a step reads and also changes, if
            nothing moves. By default all count.

    Example:
        >>> load_task("WSNCluster-v0").reference_policy
        'leach-tuned'

        The manual's page "Extending" builds a whole one.
    """

    id: str
    summary: str
    config: Any
    actions: Mapping[str, ActionMode]
    features: Callable[[Any], tuple[Feature, ...]]
    state: type[Network]
    begin: Callable[[Any], None]
    play: Callable[[Any, Array], tuple[float, bool]]
    observe: Callable[[Any, Array], None]
    metrics: Callable[[Any], dict[str, float]]
    metric_meanings: Mapping[str, str]
    description: str = ""
    reward_meanings: Mapping[str, str] = field(default_factory=dict)
    settings: Callable[[Any, tuple[Feature, ...]], dict[str, Any]] = network_settings
    exposed: Mapping[str, Exposed] = field(default_factory=NETWORK_ARRAYS.copy)
    telemetry: Mapping[str, Exposed] = field(default_factory=dict)
    columns: tuple[Column, ...] = (Column("score", "score", ".4g"),)
    columns_under: Callable[[Any, Any], tuple[Column, ...]] = lambda config, columns: columns
    breakdowns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    traces: Mapping[str, Trace] = field(default_factory=NETWORK_TRACES.copy)
    step_label: str = "step"
    reference_policy: str = "random"
    evaluation_options: Mapping[str, Any] = field(default_factory=dict)
    tuning_goals: tuple[tuple[str, Mapping[str, Any]], ...] = (("score", {}),)
    least_telling_score: float = -np.inf
    own_rewards: Callable[[Any], Array] | None = None
    scene: Callable[[Any], Scene] = _plain_scene
    markers: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    tracks: Tracks | None = None
    suite: Suite | None = None
    dataset: Dataset | None = None
    bound: Bound | None = None
    timing: Timing = field(default_factory=Timing)
    base_id: str = ""
    settle: Callable[[Any], None] = _nothing
    carried: tuple[str, ...] | None = None

    def track_of(self, config: Any) -> str:
        """The track that some options put a policy in.

        Args:
            config: The options.

        Returns:
            Its name, which is empty if the environment has no tracks.
        """
        return str(getattr(config, self.tracks.option)) if self.tracks else ""

    def mode_of(self, config: Any) -> ActionMode:
        """The action that some options ask for.

        Args:
            config: The options.

        Returns:
            Its mode, with the entries that steer the sink if there are any.
        """
        return self.actions[config.action]._replace(steers=config.steers)

    def under(self, config: Any) -> Task:
        """This task as it is tuned for and reported under some options.

        Args:
            config: The options.

        Returns:
            A copy with the metrics, columns and traces that the options add, and their tuning goal.
        """
        added = added_meanings(config)
        for name in config.metrics.keys() & {
            *self.metric_meanings,
            *self.traces,
            *_TABLE_NAMES.split(),
            *vars(config),
        }:
            raise InputError(f"The name {name!r} is taken. Choose another for your metric.")
        meanings, traces = {**self.metric_meanings, **added}, dict(self.traces)
        if config.rank_by not in meanings:
            raise unknown("metric to rank by,", config.rank_by, meanings)
        columns = [*self.columns_under(config, self.columns)]
        if config.sensing_range_m:
            columns += [
                Column("coverage", "coverage", ".1%"),
                Column("coverage_steps", "coverage steps", ".1f"),
            ]
            traces["coverage"] = Trace(
                "share of the field covered", lambda s: s.coverage, lambda _: 1.0
            )
        for k, name in enumerate(config.metrics):
            columns.append(Column(name, name, ".4g", least=-np.inf))
            traces[name] = Trace(name, partial(_own_metric, k), least=-np.inf)
        task = replace(self, metric_meanings=meanings, columns=tuple(columns), traces=traces)
        if config.rank_by == "score" and not config.lower_is_better:
            return task
        goal = config.rank_by, {**self.tuning_goals[0][1], **self.evaluation_options}
        return replace(task, tuning_goals=(goal,), least_telling_score=-np.inf)

    @cached_property
    def advance(self) -> Advance:
        """The compiled entry point, which steps a batch."""
        return build_advance(self.id, self.state, self.begin, self.play, self.settle, self.observe)

    @cached_property
    def look_ahead(self) -> LookAhead:
        """The compiled loop of `what_if`."""
        return build_look_ahead(self.state, self.advance)
