"""Positions for protocols, in two dimensions or three.

Numba compiles a function apart for each length of tuple, so flat networks never pay for heights.
"""

from typing import Any

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

Points = tuple[Array, ...]
"""An array of x, one of y and, if there are heights, one of z, in metres."""


@kernel
def point(points: Points, i: Any) -> tuple[Any, Any, Any]:
    """One of some points.

    Args:
        points: A tuple of x, y and perhaps z, each an array.
        i: Its index or, in Python, an array of them.

    Returns:
        Its x, y and z. Without heights, z is 0.

    Example:
        >>> point(([1.0, 2.0], [3.0, 4.0]), 1)
        (2.0, 4.0, 0.0)
    """
    return points[0][i], points[1][i], points[2][i] if len(points) > 2 else 0.0


@kernel
def to_point_m2(points: Points, i: Any, at: tuple[Any, Any, Any]) -> Any:
    """The squared distance from one of some points to another point.

    Args:
        points: A tuple of x, y and perhaps z, each an array.
        i: The index of the first point or, in Python, an array of them.
        at: The other, as `point` gives it.

    Returns:
        The squared distance.

    Example:
        >>> to_point_m2(([3.0], [0.0], [4.0]), 0, (0.0, 0.0, 0.0))
        25.0
    """
    flat_m2 = (points[0][i] - at[0]) ** 2 + (points[1][i] - at[1]) ** 2
    return flat_m2 + (points[2][i] - at[2]) ** 2 if len(points) > 2 else flat_m2


@kernel
def some_points(points: Points, chosen: Any) -> Points:
    """A part of some points.

    Args:
        points: A tuple of x, y and perhaps z, each an array.
        chosen: A slice, or an array of indices.

    Returns:
        A tuple of the same length.

    Example:
        >>> some_points(([1.0, 2.0], [3.0, 4.0]), slice(1))
        ([1.0], [3.0])
    """
    if len(points) > 2:
        return points[0][chosen], points[1][chosen], points[2][chosen]
    return points[0][chosen], points[1][chosen]
