"""AODV."""

from collections.abc import Mapping
from typing import Any, ClassVar

from wsn_baselines.routing.protocol import (
    BREAK_SEARCH,
    FixedMetric,
    Seconds,
    Whole,
    needs_of,
    timer_search,
)
from wsn_gym import TUNED, Search


class Aodv(FixedMetric):
    """Routes of the fewest hops, found on demand by an expanding ring search (RFC 3561).

    Not modelled: hello messages, sequence numbers, and destinations other than the sink. Requests
    within a second merge, and replies are local broadcasts that any node with a route may use.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("weights", "on_demand")
    timers: ClassVar[Mapping[str, Search]] = {
        "break_after_losses": BREAK_SEARCH,
        "route_timeout_s": timer_search((3.0, 10.0, 30.0, 100.0, 300.0, 1000.0), 300),
    }
    break_after_losses: Whole = TUNED
    route_timeout_s: Seconds = TUNED
