"""The types of options that are numbers, with their limits."""

from typing import Annotated

from pydantic import AfterValidator, Field


def _at_least(least: float) -> AfterValidator:
    def check(value: float) -> float:
        if value < least:
            raise ValueError(f"it must be at least {least:g}")
        return value

    return AfterValidator(check)


# The limits are far beyond any real network. They keep d⁴, sums and reciprocals finite.
MOST_M, MOST_J = 1e9, 1e12
Coordinate = Annotated[float, Field(ge=-MOST_M, le=MOST_M)]
Energy = Annotated[float, Field(gt=0, le=MOST_J), _at_least(1e-12)]
NonNegative = Annotated[float, Field(ge=0, le=1e9)]
Positive = Annotated[float, Field(gt=0, le=1e9), _at_least(1e-18)]
Length = Annotated[float, Field(gt=0, le=MOST_M), _at_least(1e-3)]
Share = Annotated[float, Field(ge=0, le=1)]
Point = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)]

MAX_STEPS = 8_000_000  # the most that a float32 observation can count exactly
