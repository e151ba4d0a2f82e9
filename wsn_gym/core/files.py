"""Reading the text files that users hand us."""

import tomllib
from pathlib import Path
from typing import Any

from wsn_gym.core.errors import InputError

MAX_FILE_BYTES = 50_000_000


def read_text(path: Path) -> str:
    """A file's text, in whatever encoding it was saved."""
    from charset_normalizer import from_path

    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    # Tables of numbers are mostly punctuation, which the default threshold takes for noise.
    text = from_path(path, threshold=1.0).best()
    if text is None:
        raise InputError(f"{path} is not a text file.")
    return str(text)


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file's table, with its keys in lower case."""
    try:
        table = tomllib.loads("\n".join(read_text(path).splitlines()) + "\n")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    folded = {key.lower(): value for key, value in table.items()}
    if len(folded) < len(table):
        raise InputError(f"{path} sets an option twice, in different letter case.")
    return folded
