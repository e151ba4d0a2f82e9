"""What our runs say of one claim of a paper."""

from decimal import Decimal
from typing import NamedTuple

from wsn_gym.episodes.statistics import estimate
from wsn_gym.jit.rows import Array

NOT_COMPARABLE = "not comparable"
_FEWEST_DECIMALS = 3  # a paper's 100% stands for 100.0%


class Finding(NamedTuple):
    """Our value, or its ratio to the baseline's, with half of its 95% interval."""

    value: float
    half_width: float
    verdict: str


def judge_figure(own: Array, claimed: float, less_is_better: bool) -> Finding:
    """Hold (runs, seeds) values against a paper's figure, to the decimals that it prints."""
    found, sign = estimate(own), -1 if less_is_better else 1
    decimals = max(_FEWEST_DECIMALS, -int(Decimal(str(claimed)).as_tuple().exponent))
    if sign * (round(found.mean, decimals) - claimed) >= 0:
        verdict = "holds"
    elif abs(found.mean - claimed) <= found.half_width():
        verdict = "inconclusive"
    else:
        verdict = "not reached"
    return Finding(found.mean, found.half_width(), verdict)


def judge_ratio(own: Array, base: Array, claimed: float | None, less_is_better: bool) -> Finding:
    """Hold (runs, seeds) values against a baseline's on the same seeds.

    The interval is that of the paired difference, over the baseline's mean. So it leaves out 1
    exactly if the paired t test finds a gap. With no `claimed` ratio, the claim is "better".
    """
    gap, sign = estimate(own, base), -1 if less_is_better else 1
    ratio, half_width = own.mean() / base.mean(), gap.half_width() / abs(base.mean())
    if not abs(gap.mean) > gap.half_width():
        verdict = "inconclusive"
    elif sign * gap.mean < 0:
        verdict = "reversed"
    elif claimed is None or sign * (ratio - claimed) + half_width >= 0:
        verdict = "holds"
    else:
        verdict = "smaller than claimed"
    return Finding(float(ratio), float(half_width), verdict)
