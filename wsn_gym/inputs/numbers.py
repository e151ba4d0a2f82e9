"""Numbers as spreadsheets write them, with a decimal point or comma and grouped thousands."""

import re

import numpy as np
import pandas as pd

from wsn_gym.inputs.errors import InputError

_GROUPS = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_MINUS = "\N{MINUS SIGN}"


def _form(decimal: str, group: str) -> str:
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{group}{_GROUPS}][0-9]{{3}})+)"
    size = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    plain = f"[-+{_MINUS}]?{size}(?:[eE][-+]?[0-9]+)?(?:[{_GROUPS}]?%)?"
    return rf"(?:{plain}|\({size}\)|{size}-)"  # accountants write -5 as (5) or 5-


_POINT_FORM, _COMMA_FORM = _form(".", ","), _form(",", ".")
_EITHER_FORM = re.compile(f"{_POINT_FORM}|{_COMMA_FORM}")


def is_number(text: str) -> bool:
    return bool(_EITHER_FORM.fullmatch(text))


def share_of_numbers(cells: pd.Series) -> float:
    """The share of the cells that are numbers, among those that are not empty."""
    counts = cells[cells != ""].value_counts()
    numbers = counts[counts.index.str.fullmatch(f"(?:{_EITHER_FORM.pattern})")]
    return float(numbers.sum() / counts.sum()) if len(counts) else 1.0


def read_numbers(cells: pd.DataFrame, separator: str) -> pd.DataFrame:
    """Text cells, indexed by line, as floats. Those that are not numbers become NaN.

    All the columns share one decimal mark, so one column can settle what 1.158 means in another.
    """
    distinct = {name: cells[name].drop_duplicates() for name in cells}
    comma = _has_decimal_commas(pd.concat(distinct.values()), separator) if distinct else False
    numbers = {}
    for name, texts in distinct.items():
        codes = pd.factorize(cells[name])[0]  # in order of first appearance, as `texts` is
        numbers[name] = _values(texts, comma)[codes]
    return pd.DataFrame(numbers, cells.index)


def _values(texts: pd.Series, comma: bool) -> np.ndarray:
    valid = texts.str.fullmatch(_COMMA_FORM if comma else _POINT_FORM)
    plain = texts.str.replace(f"[{'.' if comma else ','}{_GROUPS}%+]", "", regex=True)
    plain = plain.str.replace(r"^\(?([0-9.,]+)[-)]$", r"-\1", regex=True)
    plain = plain.str.replace(",", ".").str.replace(_MINUS, "-").where(valid, "nan")
    return plain.to_numpy(object).astype(float) / np.where(texts.str.endswith("%"), 100, 1)


def _has_decimal_commas(texts: pd.Series, separator: str) -> bool:
    texts = texts[texts.str.contains("[.,]")]
    point, comma = texts.str.fullmatch(_POINT_FORM), texts.str.fullmatch(_COMMA_FORM)
    only_point, only_comma = texts[point & ~comma].sort_index(), texts[comma & ~point].sort_index()
    if len(only_point) and len(only_comma):
        raise InputError(
            f"line {only_comma.index[0]} has a decimal comma ({only_comma.iloc[0]}) and "
            f"line {only_point.index[0]} a decimal point ({only_point.iloc[0]}). Use only one."
        )
    if len(only_point) or len(only_comma):
        return bool(len(only_comma))
    # Spreadsheets separate by semicolons where the comma marks decimals.
    usual, unusual = ",." if separator == ";" else ".,"
    either = texts[point & comma].sort_index()
    doubtful = either[either.str.contains(unusual, regex=False)]
    if len(doubtful):
        raise InputError(
            f"line {doubtful.index[0]}: the {'comma' if unusual == ',' else 'point'} in "
            f"{doubtful.iloc[0]} may mark decimals or thousands. Save the file separated by "
            "commas, with decimal points and no thousands separator."
        )
    return usual == ","
