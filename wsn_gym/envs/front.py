"""What all four front ends show of their engine."""

import inspect
import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wsn_gym.core.arrays import nodes_m, sink_m
from wsn_gym.core.manual import describe
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array

if TYPE_CHECKING:
    from wsn_gym.rendering.viewer import Viewer

RENDER_FPS = 10
RENDER_METADATA = {"render_modes": ["rgb_array", "human"], "render_fps": RENDER_FPS}


class _Manual:
    """The docstring of an environment. That of its class cannot say which environment it is."""

    def __init__(self, class_doc: str | None) -> None:
        self._class_doc = inspect.cleandoc(class_doc or "")

    def __get__(self, env: Front | None, owner: type) -> str:
        if env is None:
            return self._class_doc
        shared = inspect.cleandoc(Front.__doc__ or "")
        return "\n\n".join([describe(env.engine.task, env.config), self._class_doc, shared])


class Front:
    """An observation is flat float32: `obs.reshape(N, len(feature_names))` has a row for each node.

    The environment also has `config`, `feature_names`, `action_names`, `positions`, `sink`,
    `energy_j`, `metrics()`, `what_if()` and `action_masks()`, and under attack `attackers`. The
    arrays are read-only copies. In a batch they have a leading axis of networks.
    """

    engine: Engine
    _shown: int | slice = 0

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = _Manual(cls.__doc__)  # type: ignore[assignment]

    @property
    def config(self) -> Any:
        """The frozen options."""
        return self.engine.config

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The columns of a node's row of the observation."""
        return self.engine.observation_space.feature_names

    @property
    def action_names(self) -> tuple[str, ...]:
        """The entries of the action: of each node's part, in a per-node mode."""
        return self.engine.observation_space.action_names

    @property
    def positions(self) -> Array:
        """(N, 2) metres, or with heights (N, 3)."""
        self.engine.require_started()
        return self._snapshot(nodes_m(self.engine.state))

    @property
    def sink(self) -> Array:
        """(2,) metres, or with heights (3,). Several sinks have a row each."""
        return self._snapshot(sink_m(self.engine.state))

    @property
    def energy_j(self) -> Array:
        """(N,) energy left."""
        self.engine.require_started()
        return self._snapshot(self.engine.state.energy_j)

    @property
    def attackers(self) -> Array:
        """(N,) bool, under attack. It is ground truth: no policy but `oracle` may read it."""
        if not self.engine.task.base_id:
            raise AttributeError(f"{self.engine.task.id} has no attackers.")
        self.engine.require_started()
        return self._snapshot(~self.engine.state.honest)

    def metrics(self) -> Any:
        """The episode's metrics so far: a dict, or in a batch a list of them."""
        self.engine.require_started()
        return [*map(self.engine.metrics, range(self.engine.n_envs))][self._shown]

    def what_if(self, actions: Any, steps: int = 1) -> Array:
        """The summed rewards of K candidate actions, each held for `steps` from the present state.

        All meet the draws that `step` would, and nothing changes. In a batch, `actions` and the
        result have a leading axis of networks.
        """
        return self.engine.what_if(
            actions, steps, () if self._shown == 0 else (self.engine.n_envs,)
        )

    def action_masks(self) -> Array:
        """Under `action="next_hop"`, which of each node's choices are open, node-major."""
        return self.engine.action_masks()[self._shown]

    def _snapshot(self, values: Array) -> Array:
        copy: Array = values[self._shown].copy()
        copy.flags.writeable = False
        return copy

    @cached_property
    def _viewer(self) -> Viewer:
        from wsn_gym.rendering.viewer import Viewer

        return Viewer(self.engine.task, self.config)

    def _draw(self, index: int = 0) -> Array | None:
        """A picture of one network; in `human` mode it goes to a window instead."""
        if self.config.render_mode is None:
            warnings.warn(
                "Nothing is drawn: make the environment with a render_mode.", stacklevel=3
            )
            return None
        self.engine.require_started()
        picture = self._viewer.draw([self.engine.state[index]])
        if self.config.render_mode == "rgb_array":
            return picture
        self._viewer.show(picture, 1 / RENDER_FPS)
        return None

    def _close_viewer(self) -> None:
        if viewer := vars(self).pop("_viewer", None):
            viewer.close()

    def _refuse_options(self, names: Iterable[str]) -> None:
        for name in names:
            raise InputError(
                f"Cannot set {name!r} here. Options are fixed when the environment is made: pass "
                "them to the call that makes it."
            )

    def __setattr__(self, name: str, value: Any) -> None:
        engine = vars(self).get("engine")
        is_option = engine and name in vars(engine.config)
        if is_option and (name != "render_mode" or value != self.config.render_mode):
            self._refuse_options([name])
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_viewer"}
