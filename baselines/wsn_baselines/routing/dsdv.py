"""DSDV."""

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


class Dsdv(FixedMetric):
    """Routes of the fewest hops, from periodic full updates (Perkins and Bhagwat 1994).

    An update's frames list every node, and all are paid for. Not modelled: routes to
    destinations other than the sink, and settling times. Sequence numbers keep out loops, but
    a newer route does not displace a shorter one.
    """

    batched = True
    requires: ClassVar[Mapping[str, Any]] = needs_of("weights", "periodic")
    timers: ClassVar[Mapping[str, Search]] = {
        "update_period_s": timer_search((4.0, 8.0, 15.0, 30.0, 60.0, 120.0, 240.0, 480.0), 15),
        "break_after_losses": BREAK_SEARCH,
    }
    update_period_s: Seconds = TUNED
    break_after_losses: Whole = TUNED
