"""How an environment takes part in suites, data sets, bounds and `wsn-gym bench`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from wsn_gym.core.actions import ActionMode
from wsn_gym.jit.rows import Array

SteadyAction = Callable[[ActionMode, int], Mapping[str, Any]]
"""From an action mode and N to the value of each named entry. The others are 0."""


class Suite(NamedTuple):
    """The tables that `wsn-gym leaderboard --suite NAME` makes for an environment.

    Args:
        name: The suite, which several environments may share.
        cases: One `key=value` option for each table, or several. The user can then still set
            or sweep all but the first.
        policies: The policies that run unless the user names some. Empty means all that fit.
        planners: For each track, its strongest policy. Where that averages a score under 1, the
            suite leaves the track out.
        own_policies: For some of the cases, the policies that run there in place of the usual.
        published: The policies that follow a paper. A report's overview shows the best of them.

    Example:
        >>> suite = Suite("sizes", ("n_nodes=10", "n_nodes=100"))
    """

    name: str
    cases: Sequence[str | tuple[str, ...]]
    policies: Sequence[str] = ()
    planners: Mapping[str, str] = {}
    own_policies: Mapping[str, Sequence[str]] = {}
    published: Sequence[str] = ()


class Tracks(NamedTuple):
    """Rules of which a policy picks one. Tables rank each apart, against its own bound.

    Args:
        option: The option that names the rule. It is one of the config's `protocol_options`.
        meanings: What each of its values allows, in the order of the tables.

    Example:
        >>> tracks = Tracks("links", {"short": "Links end at 10 m.", "long": "Any link."})
    """

    option: str
    meanings: Mapping[str, str]


class Dataset(NamedTuple):
    """What `wsn-gym dataset` records in an environment, and the runs that it mixes.

    Args:
        inputs: The names of the columns to record.
        label: A function from a batch's state and the config to (n_envs, N) labels.
        policies: Each run draws one of these policies.
        options: Each run draws one value for each of these options.
        looks_ahead: Whether a row's label is read after the next step.

    Example:
        >>> data = Dataset(["energy_j"], lambda state, config: state.alive, ["random"], {})
    """

    inputs: Sequence[str]
    label: Callable[[Any, Any], Array]
    policies: Sequence[str]
    options: Mapping[str, Sequence[Any]]
    looks_ahead: bool = False


class Bound(NamedTuple):
    """An upper bound on an environment's score.

    Args:
        why_not: A function of the config. It gives the reason why there is no bound, or None.
        compute: A function from the config and one network's state to its bound.

    Example:
        >>> bound = Bound(lambda config: None, lambda config, net: float(net.max_steps))
    """

    why_not: Callable[[Any], str | None]
    compute: Callable[[Any, Any], float]


class SpeedRow(NamedTuple):
    """A headline row of `wsn-gym bench`.

    Args:
        interface: `gym.make`, `gym.make_vec`, `SB3`, `what_if`, `PettingZoo` or `evaluate`.
        options: Options of the environment.
        n_envs: The size of the batch.
        target: The speed to reach, as a multiple of CartPole's.
        actions: A name among the `Timing.actions`, if not the first.

    Example:
        >>> row = SpeedRow("gym.make_vec", {"n_nodes": 50}, n_envs=256, target=2.0)
    """

    interface: str = "gym.make"
    options: Mapping[str, Any] = {}
    n_envs: int = 1
    target: float | None = None
    actions: str = ""


class Timing(NamedTuple):
    """How `wsn-gym bench` drives an environment.

    Args:
        headline: The rows of the group `headline`.
        options: Options for all the other groups, such as a load that large networks can carry.
        actions: The actions to repeat, by name. The first is the usual one, and the group
            `scale` also times the others.
        line_m: A function from N to the length of the layout `line`.
        most_crowded_nodes: The most nodes to time on the layouts `spot` and `clustered`.
        features: Sets of options, each of which the group `features` times in every interface.

    Example:
        >>> timing = Timing(headline=(SpeedRow(target=1.0),))
    """

    headline: Sequence[SpeedRow] = (SpeedRow(),)
    options: Mapping[str, Any] = {}
    actions: Mapping[str, SteadyAction] = {"": lambda mode, n_nodes: {}}
    line_m: Callable[[int], float] = lambda n_nodes: 200.0
    most_crowded_nodes: int = 10_000
    features: Sequence[Mapping[str, Any]] = ()
