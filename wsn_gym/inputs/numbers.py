"""Numbers as spreadsheets write them, with a decimal point or comma and grouped thousands."""

import re
from collections.abc import Sequence

from wsn_gym.inputs.errors import InputError

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"


def _form(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}{_SPACES}]\d{{3}})+)"
    return re.compile(rf"[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?")


_POINT_FORM, _COMMA_FORM = _form(".", ","), _form(",", ".")


def is_number(text: str) -> bool:
    return bool(_POINT_FORM.fullmatch(text) or _COMMA_FORM.fullmatch(text))


def read_numbers(cells: Sequence[tuple[int, str]], separator: str) -> list[float]:
    """Cells, each a line and its text, that are all numbers and must share one style."""
    not_point = next((cell for cell in cells if not _POINT_FORM.fullmatch(cell[1])), None)
    not_comma = next((cell for cell in cells if not _COMMA_FORM.fullmatch(cell[1])), None)
    with_comma = next((cell for cell in cells if "," in cell[1]), None)
    if not_point and not_comma:
        raise InputError(
            f"line {not_point[0]} has a decimal comma ({not_point[1]}) and "
            f"line {not_comma[0]} a decimal point ({not_comma[1]}). Use one of the two."
        )
    if with_comma and not (not_point or not_comma or separator == ";"):
        raise InputError(
            f"line {with_comma[0]}: the comma in {with_comma[1]} may mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    decimal, group = ",." if not_point or (with_comma and not not_comma) else ".,"
    plain = str.maketrans(decimal, ".", group + _SPACES)
    return [float(text.translate(plain)) for _, text in cells]
