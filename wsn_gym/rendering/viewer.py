"""Drawing networks side by side: nodes by energy, links, roles, the dead and the sink."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from wsn_gym.core import arrays
from wsn_gym.core.task import Task
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network

_PANEL_IN, _DPI, _MAX_COLUMNS = 3.6, 100, 4
_TITLE_CHARACTERS = 36
_PATH_COLOUR = "tab:blue"


class Viewer:
    """Axes and labels are drawn once; each picture redraws only what moves."""

    def __init__(self, task: Task, config: Any, labels: Sequence[str] = ("",)) -> None:
        n_columns = min(len(labels), _MAX_COLUMNS)
        n_rows = -(-len(labels) // n_columns)
        size_in = (_PANEL_IN * n_columns + 1, _PANEL_IN * n_rows + 0.8)
        self._figure = Figure(size_in, _DPI, layout="constrained")
        self._canvas: Any = FigureCanvasAgg(self._figure)
        self._task, self._config, self._labels = task, config, labels
        self._shade = ScalarMappable(Normalize(0, config.batteries_j.max()), "viridis")
        self._grid = [
            self._figure.add_subplot(n_rows, n_columns, k + 1) for k in range(len(labels))
        ]
        self._panels: list[_Panel] = []
        self._window: Any = None

    def draw(self, networks: Sequence[Network]) -> Array:
        """(height, width, 3) uint8."""
        if not self._panels:
            self._lay_out()
        self._canvas.restore_region(self._background)
        for panel, net in zip(self._panels, networks, strict=True):
            panel.draw(net, self._task)
        return np.array(self._canvas.buffer_rgba())[..., :3].copy()

    def _lay_out(self) -> None:
        self._panels = [
            _Panel(axes, label, self._config, self._shade, self._task)
            for axes, label in zip(self._grid, self._labels, strict=True)
        ]
        self._figure.colorbar(
            self._shade, ax=self._grid, label="energy left (J)", shrink=0.8, aspect=30
        )
        handles, names = self._grid[0].get_legend_handles_labels()
        style = {"frameon": False, "fontsize": 8, "columnspacing": 0.8, "handletextpad": 0.3}
        legend = self._figure.legend(
            handles, names, loc="outside lower center", ncols=len(names), **style
        )
        for handle in legend.legend_handles:
            handle.set_animated(False)  # type: ignore[union-attr]
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self._figure.bbox)

    def show(self, picture: Array, pause_s: float) -> None:
        """Put a picture in a window."""
        from matplotlib import pyplot

        if self._window is None:
            figure = pyplot.figure(self._task.id, self._figure.get_size_inches(), _DPI)
            axes = figure.add_axes((0, 0, 1, 1))
            axes.set_axis_off()
            self._window = axes.imshow(picture)
        self._window.set_data(picture)
        pyplot.pause(pause_s)

    def close(self) -> None:
        if self._window is not None:
            from matplotlib import pyplot

            pyplot.close(self._window.figure)


class _Panel:
    def __init__(
        self, axes: Axes, label: str, config: Any, shade: ScalarMappable, task: Task
    ) -> None:
        area = config.site.sink_area
        low_m, high_m = np.array(area[:2]), np.add(area[:2], area[2:])
        centre_m, reach_m = (low_m + high_m) / 2, 0.54 * max((high_m - low_m).max(), 1e-3)
        x_limits, y_limits = np.add.outer(centre_m, [-reach_m, reach_m])
        axes.set(xlim=x_limits, ylim=y_limits, aspect="equal", xlabel="x (m)", ylabel="y (m)")
        axes.tick_params(labelsize=8)
        title = textwrap.fill(label.replace(",", ", "), _TITLE_CHARACTERS) or " "
        axes.set_title(title, pad=18, fontsize=11, fontweight="bold", parse_math=False)
        size = float(np.clip(2800 / config.n_nodes, 2, 36))

        def dots(scale: float, **style: Any) -> Any:
            return axes.scatter([], [], scale * size, animated=True, **style)

        self._axes, self._shade = axes, shade
        self._links: Any = LineCollection([], linewidths=0.6, animated=True)
        axes.add_collection(self._links, autolim=False)
        self._paths: Any = LineCollection([], colors=_PATH_COLOUR, linewidths=2, animated=True)
        axes.add_collection(self._paths, autolim=False)
        if task.tracks:
            self._paths.set_label("relay path")
        self._dead = dots(0.6, marker="x", color="0.55", linewidths=0.9, label="dead")
        self._living = dots(1, linewidths=0)
        self._roles = {
            role: dots(
                3.2, facecolors="none", linewidths=1.2, label=role, marker=mark, edgecolors=colour
            )
            for role, (mark, colour) in task.markers.items()
        }
        self._sink = axes.scatter(
            [], [], s=90, c="crimson", marker="^", label="sink", animated=True
        )
        place = {"ha": "center", "transform": axes.transAxes}
        self._caption = axes.text(0.5, 1.02, "", place, fontsize=9, animated=True)

    def draw(self, net: Network, task: Task) -> None:
        scene, nodes_m, sinks_m = task.scene(net), arrays.nodes_m(net), arrays.sinks_m(net)
        senders = np.flatnonzero(scene.parent >= 0)
        nearest = KDTree(sinks_m).query(nodes_m[senders])[1]
        to_sink = scene.parent[senders] == len(nodes_m)
        nodes_m, places_m = nodes_m[:, :2], np.vstack([nodes_m, sinks_m])[:, :2]  # from above
        ends_m = places_m[scene.parent[senders] + to_sink * nearest]
        links_m = np.stack([nodes_m[senders], ends_m], 1)
        self._sink.set_offsets(sinks_m[:, :2])
        self._links.set_segments(list(links_m))
        if scene.relayed is not None:
            packets = scene.relayed[senders]
            self._paths.set_segments(list(links_m[packets > 0]))
            self._paths.set_linewidths(np.minimum(1.1 * np.sqrt(packets[packets > 0]), 5))
        self._links.set_color(
            np.where(to_sink[:, None], (0.86, 0.08, 0.24, 0.35), (0.4, 0.4, 0.4, 0.7))
        )
        self._dead.set_offsets(nodes_m[~net.alive])
        self._living.set_offsets(nodes_m[net.alive])
        self._living.set_facecolor(self._shade.to_rgba(net.energy_j[net.alive]))
        for role, points_m in scene.marked.items():
            self._roles[role].set_offsets(points_m[:, :2])
        self._caption.set_text(scene.caption)
        for artist in (
            self._links,
            self._paths,
            self._dead,
            self._living,
            *self._roles.values(),
            self._sink,
            self._caption,
        ):
            self._axes.draw_artist(artist)
