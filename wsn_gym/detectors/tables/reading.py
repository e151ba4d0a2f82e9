"""A data file, or a folder of them, as one table with plain column names."""

import re
from pathlib import Path

import pandas as pd

from wsn_gym.detectors.tables.features import is_identifier
from wsn_gym.inputs.errors import InputError, naming
from wsn_gym.inputs.formats import read_table_text, refuse_other_formats
from wsn_gym.inputs.numbers import is_number, read_numbers, share_of_numbers
from wsn_gym.inputs.storage import reading
from wsn_gym.inputs.tables import TEXT, parse_table

_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".parquet"}
_FORMATS = "Parquet, and CSV, TSV or space-separated text, gzipped or not"
_MAX_BYTES = 4_000_000_000
_COUNTED_IDENTIFIERS = {"run", "node", "step", "id", "no", "second", "src", "format_version"}
_EMPTY, _TRUTHS = ["NA", "NaN", "nan"], {"true": True, "false": False}
_WITH_UNIT = r"[-+]?[$€£]\s?[-+]?[\d.,]+|[-+]?[\d.,]+\s?[^\d\s.,]{1,5}"
_FEWEST_MEASUREMENTS = 20


def plain(name: object) -> str:
    """` Who CH` and `who_ch` are one name."""
    return re.sub(r"\W+", "_", str(name).strip().lower()).strip("_")


def data_files(path: Path) -> list[Path]:
    files = (
        sorted(p for p in path.iterdir() if p.suffix.lower() in _SUFFIXES)
        if path.is_dir()
        else [path]
    )
    if not files or not files[0].is_file():
        raise InputError(f"There is no data file at {path}.")
    return files


def read_file(path: Path, label: str | None) -> pd.DataFrame:
    """Indexed by line. A file with no header has the columns `column_1`, `column_2` and so on."""
    if path.suffix.lower() == ".parquet":
        with reading(path):
            table = pd.read_parquet(path)
        with naming(path):
            return _with_numbers(table.set_axis(range(1, len(table) + 1)), ",")
    text = read_table_text(path, _FORMATS, _MAX_BYTES)
    with naming(path):
        return _with_numbers(*_parse(text, label))


def _parse(text: str, label: str | None) -> tuple[pd.DataFrame, str]:
    def is_header(cells: list[str]) -> bool:
        wanted = {plain(label)} if label else {"label", "attack_type"}
        return bool(wanted & {plain(cell) for cell in cells if not is_number(cell)})

    refuse_other_formats(text, _FORMATS)
    table = parse_table(text, is_header)
    table.refuse_short_rows()
    names = table.header.cells if table.header else [f"column_{k + 1}" for k in table.cells]
    return table.cells.set_axis(names, axis=1), table.separator


def _with_numbers(table: pd.DataFrame, separator: str) -> pd.DataFrame:
    """Columns of text that hold numbers become numbers. A bad cell among them stays as it is."""
    table.columns = [plain(name) or f"unnamed_{k}" for k, name in enumerate(table.columns)]
    for name in table.columns[table.columns.duplicated()]:
        raise InputError(f"it has two columns named {name!r}.")
    names = [name for name, column in table.items() if pd.api.types.is_string_dtype(column.dtype)]
    texts = pd.DataFrame({name: _tidy(table[name]) for name in names}, table.index)
    shares = {name: share_of_numbers(texts[name]) for name in names}
    numeric = [
        name
        for name, share in shares.items()
        if (share == 1 and name in _COUNTED_IDENTIFIERS)
        or (share >= 0.5 and not is_identifier(name))
    ]
    numbers = read_numbers(texts[numeric], separator)
    for name in names:
        column = texts[name].replace("", None)
        if len(distinct := column.unique()) <= 2 and all(
            str(v).lower() in _TRUTHS for v in distinct
        ):
            column = column.str.lower().map(_TRUTHS).astype(bool)
        elif name not in numeric:
            _refuse_units(column.dropna(), name)
        elif shares[name] == 1:
            column = numbers[name]
        else:
            column = numbers[name].astype(object).where(numbers[name].notna(), column)
        table[name] = column
    return table


def _tidy(column: pd.Series) -> pd.Series:
    texts = column.astype(TEXT).fillna("").str.strip()
    return texts.mask(texts.isin(_EMPTY), "")


def _refuse_units(texts: pd.Series, name: str) -> None:
    """Measurements such as `-76 dBm` would otherwise pass for categories."""
    distinct = texts.drop_duplicates()
    if len(distinct) >= _FEWEST_MEASUREMENTS and not is_identifier(name):
        marked = distinct[distinct.str.fullmatch(f"(?:{_WITH_UNIT})")]
        if len(marked) > len(distinct) / 2:
            raise InputError(
                f"line {marked.index[0]}: {name} is {marked.iloc[0]!r}. Save it as a plain number, "
                "and put its unit in the header."
            )
