"""Which columns of a table may be features. One that gives the answer away may not."""

import re

import pandas as pd

from wsn_gym.detectors.labels import label_text

MAX_CATEGORIES = 100
TRUTHS = ("true_energy_j", "true_x_m", "true_y_m", "true_z_m")
_RECORDS = ("run_policy", "run_options", *TRUTHS)  # of `wsn-gym dataset`
_IDENTIFIER = re.compile(
    r"(.*_)?(id|ip|mac|addr|address)|id_.*|unnamed.*|.*(dodag|doag|instance|node)_?id.*|"
    r"run|node|step|seed|format_version|source|destination|src|dst|from|to|who_ch|"
    r"index|idx|no|nr|(row|line|record|sample|frame)_?(no|nr|num|number|index)?|"
    r"((sim|simulation|frame)_?)?time(_?(s|ms|us|sec|stamp|epoch|relative))?|date|datetime|second"
)
_ABOUT_THE_LABEL = re.compile(r"(.*_)?labels?(_.*)?|attack_?(type|cat.*|name|class)|.*difficult.*")
_MAY_BE_A_LABEL = re.compile(
    r"(.*_)?(attack\w*|class|category|type|target|malicious|anomaly|outcome|truth|normal|y)(_.*)?"
)
_FEWEST_COUNTED = 20


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name))


def is_text(column: pd.Series) -> bool:
    """A column of numbers with a few bad cells is not text, and those cells are refused."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    return bool(pd.to_numeric(column.dropna()[:10_000], errors="coerce").notna().mean() < 0.5)


def why_left_out(table: pd.DataFrame, name: str, sequential: bool) -> str:
    """Why a column is not a feature, or "" if it is one."""
    column = table[name]
    if name in _RECORDS:
        return "a record of the simulation"
    if is_identifier(name) or pd.api.types.is_datetime64_any_dtype(column):
        return "an identifier"
    if _ABOUT_THE_LABEL.fullmatch(name) or _restates_label(table, name):
        return "it tells of the label"
    if is_text(column):
        return f"text with over {MAX_CATEGORIES} values" * (column.nunique() > MAX_CATEGORIES)
    return "a row counter" * _counts_rows(column, sequential)


def _restates_label(table: pd.DataFrame, name: str) -> bool:
    """A column that is named like a label, and is a finer or coarser form of it."""
    if not _MAY_BE_A_LABEL.fullmatch(name) or not 1 < table[name].nunique() <= MAX_CATEGORIES:
        return False
    pairs = table.loc[table["label"].notna(), [name, "label"]].drop_duplicates()
    pairs = pairs.assign(label=label_text(pairs["label"])).drop_duplicates()
    return bool(pairs[name].is_unique or pairs["label"].is_unique)


def _counts_rows(column: pd.Series, sequential: bool) -> bool:
    """Files are often sorted by class, so a row's number tells its class, even once shuffled."""
    if len(column) < _FEWEST_COUNTED or not pd.api.types.is_numeric_dtype(column):
        return False
    values = column.astype(float)
    if (values % 1 == 0).all() and values.is_unique:
        return bool(
            values.max() - values.min() < 10 * len(values) or values.is_monotonic_increasing
        )
    # In a node's own sequence, a count of rounds is something that it knows.
    steps = values.diff().round(6)
    usual = steps.median()
    return bool(not sequential and usual and (steps == usual).mean() > 0.9)
