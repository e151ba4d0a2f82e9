"""File formats that people mistake for a table, so that a refusal can name them."""

import re
from pathlib import Path

from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.files import MAX_FILE_BYTES, decode, read_bytes

_BY_FIRST_BYTES = {
    b"PK\x03\x04": "a spreadsheet workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"%PDF": "a PDF file",
    b"PAR1": "a Parquet file",
    b"\x93NUMPY": "a NumPy file",
    b"MATLAB": "a MATLAB file",
}
_BY_TEXT = {
    r"\A\s*(\{\s*\"|\[\s*[\[{\"]|\[[^\]]*\]\s*\Z)": "a JSON file",
    r"\A\s*<[?!a-zA-Z]": "an XML or HTML file",
    r"(?m)^\s*\$\w+\(\d+\)\s+set\s+[XYZ]_|^\s*\$ns_?\s": "an ns-2 script",
    r"(?m)^\s*(\[(General|Config \w+)\]|\*{1,2}\.[\w*\[\].]+\s*=|network\s+\w+\s*\{)": (
        "an OMNeT++ file"
    ),
    r"(?im)^\s*@(relation|attribute)\s": "an ARFF file",
}
_HEAD_CHARACTERS = 100_000


def read_table_text(path: Path, accepted: str, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file that should hold a table. `accepted` lists the formats that are read."""
    content = read_bytes(path, limit)
    kind = next((kind for start, kind in _BY_FIRST_BYTES.items() if content.startswith(start)), "")
    text = None if kind else decode(content)
    if text is None:
        raise InputError(f"{path} is {kind or 'not a text file'}. The formats read are {accepted}.")
    return text


def refuse_other_formats(text: str, accepted: str) -> None:
    for pattern, kind in _BY_TEXT.items():
        if re.search(pattern, text[:_HEAD_CHARACTERS]):
            raise InputError(f"it is {kind}. The formats read are {accepted}.")
