"""AODV."""

from collections.abc import Mapping
from typing import Any, ClassVar

from wsn_baselines.routing.protocol import FixedMetric


class Aodv(FixedMetric):
    """Routes of the fewest hops, found on demand by an expanding ring search (RFC 3561).

    A route breaks after six lost packets in a row, and lasts 300 s unused. Not modelled: hello
    messages, sequence numbers, and destinations other than the sink. Requests within a second
    merge, and replies are local broadcasts that any node with a route may use.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = {
        "action": "weights",
        "signalling": "on_demand",
        "detectors": (),
    }
