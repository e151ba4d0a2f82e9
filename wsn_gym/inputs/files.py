"""Reading the text files that users hand us."""

import tomllib
from pathlib import Path
from typing import Any

from wsn_gym.inputs.errors import InputError

MAX_FILE_BYTES = 50_000_000


def decode(content: bytes) -> str | None:
    """Text, in whatever encoding it was saved; None if it is not text."""
    from charset_normalizer import from_bytes

    # Tables of numbers are mostly punctuation, which the default threshold takes for noise.
    # Their few words are too few to rank encodings by, so valid UTF-8 goes first.
    matches = from_bytes(content, threshold=1.0)
    best = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    return None if best is None else str(best)


def read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    text = decode(path.read_bytes())
    if text is None:
        raise InputError(f"{path} is not a text file.")
    return text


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
