"""Types of parameters that protocols of several kinds share."""

from typing import Annotated

from pydantic import Field

ScarcityPower = Annotated[float, Field(ge=0, le=100)]
"""How steeply a node's joules gain in price as its battery empties."""
