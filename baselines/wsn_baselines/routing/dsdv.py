"""DSDV."""

from collections.abc import Mapping
from typing import Any, ClassVar

from wsn_baselines.routing.protocol import FixedMetric


class Dsdv(FixedMetric):
    """Routes of the fewest hops, from periodic full updates (Perkins and Bhagwat 1994).

    An update's frames list every node, and all are paid for. Not modelled: routes to
    destinations other than the sink, and settling times. Sequence numbers keep out loops, but
    a newer route does not displace a shorter one.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = {
        "action": "weights",
        "signalling": "periodic",
        "detectors": (),
    }
