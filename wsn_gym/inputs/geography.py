"""Sites in degrees of longitude and latitude, projected to metres."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from wsn_gym.inputs.errors import InputError

SINK_NAME = r"(?i)(sink|gateway)[ _-]?\d*|bs|base[ _]?station"
_WIDEST_M = 500_000  # up to here, distances on the map are within 0.1% of those on the ground
_NEAR_DEGREES = 0.5


def read_geojson(text: str, most_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """The points of an RFC 7946 file, and which of them are sinks."""
    try:
        whole = json.loads(text)
        system = (whole.get("crs") or {}).get("properties", {}).get("name", "CRS84")
        found = list(_points(whole, False))
        sizes = {len(point) for point, _ in found}
        points = np.array([point[: min(*sizes, 3)] for point, _ in found], float)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"it is not valid GeoJSON ({type(error).__name__}: {error}).") from None
    if not re.search(r"CRS84|4326|4979", str(system)):
        raise InputError(f"its coordinates are in {system}. Export it in WGS 84.")
    if not 0 < len(found) <= 2 * most_nodes:
        raise InputError(f"it has {len(found):,} points, and a layout has 1 to {most_nodes:,}.")
    if min(sizes) < 2 or min(sizes) == 2 < max(sizes) or not np.isfinite(points).all():
        raise InputError("every point needs a longitude and a latitude, and all or none a height.")
    return points, np.array([is_sink for _, is_sink in found])


def _points(item: Any, is_sink: bool) -> Iterator[tuple[list[float], bool]]:
    kind = item["type"]
    if kind in ("FeatureCollection", "GeometryCollection"):
        for part in item["features" if kind == "FeatureCollection" else "geometries"]:
            yield from _points(part, is_sink)
    elif kind == "Feature":
        values = (item.get("id"), *(item.get("properties") or {}).values())
        yield from _points(item["geometry"], any(re.fullmatch(SINK_NAME, str(v)) for v in values))
    elif kind in ("Point", "MultiPoint"):
        for point in [item["coordinates"]] if kind == "Point" else item["coordinates"]:
            yield point, is_sink
    else:
        raise InputError(f"it holds a {kind}. A layout holds only points.")


def project(points: np.ndarray, is_sink: np.ndarray, sink: Any) -> dict[str, Any]:
    """The options `layout` and `sink`, in metres east and north of the nodes' south-west corner.

    Rows of `points` are longitude, latitude and perhaps a height. `sink` is the user's option.
    """
    from pyproj import Proj

    longitude, latitude = points[:, 0], points[:, 1]
    if np.abs(latitude).max() > 90 or np.abs(longitude).max() > 360:
        raise InputError("a latitude is beyond 90° or a longitude beyond 360°. Are they swapped?")
    if is_sink.all():
        raise InputError("it holds a sink and no node.")
    _refuse_degrees(sink, points[0, :2])
    # The middle is found on the circle, for a site that lies across the date line.
    middle = np.angle(np.exp(1j * np.radians(longitude)).mean(), deg=True), latitude.mean()
    centre = {"lon_0": round(middle[0], 6), "lat_0": round(middle[1], 6)}
    xy_m = np.column_stack(Proj(proj="aeqd", ellps="WGS84", **centre)(longitude, latitude))
    if not (span_m := np.ptp(xy_m, axis=0).max()) <= _WIDEST_M:
        raise InputError(
            f"its points span {span_m / 1000:,.0f} km, and the limit is {_WIDEST_M // 1000} km. "
            "Is a row wrong?"
        )
    # To the millimetre, because the last bits differ from one processor to another.
    at_m = np.column_stack([(xy_m - xy_m[~is_sink].min(axis=0)).round(3), points[:, 2:]])
    found = {"layout": at_m[~is_sink].tolist()}
    return found | {"sink": at_m[is_sink].tolist()} if is_sink.any() and sink is None else found


def _refuse_degrees(sink: Any, site: np.ndarray) -> None:
    for at in [sink, *sink] if isinstance(sink, list) else ():
        if isinstance(at, list) and len(at) > 1 and all(isinstance(v, int | float) for v in at):
            off = min(np.abs(site - at[:2]).max(), np.abs(site[::-1] - at[:2]).max())
            if off < _NEAR_DEGREES and (at[0] % 1 or at[1] % 1):
                raise InputError(
                    f"sink={tuple(at)} seems to be in degrees, but that option is in metres from "
                    "the site's south-west corner. Add the sink to the file, with the name sink."
                )
