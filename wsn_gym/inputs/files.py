"""Reading the text files that users hand us."""

import gzip
import tomllib
import zlib
from pathlib import Path
from typing import Any

from wsn_gym.inputs.errors import InputError

MAX_FILE_BYTES = 50_000_000
_PART_BYTES = 2**20


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A file's content, unpacked if it is gzipped. `limit` counts the unpacked bytes."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        content = bytearray()
        try:
            while part := source.read1(_PART_BYTES):
                content += part
                if max(len(content), path.stat().st_size) > limit:
                    raise InputError(f"{path} is larger than the limit of {limit:,} bytes.")
        except EOFError, zlib.error, gzip.BadGzipFile:
            line = content.count(b"\n") + 1
            raise InputError(f"{path} is cut off or damaged at line {line}.") from None
    return bytes(content)


def decode(content: bytes) -> str | None:
    """Text, in whatever encoding it was saved; None if it is not text."""
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    return content.decode(encoding, "replace") if encoding else None


def read_text(path: Path) -> str:
    text = decode(read_bytes(path))
    if text is None:
        raise InputError(f"{path} is not a text file.")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file as users save it, in any common encoding.

    Args:
        path: The file.

    Returns:
        Its table, with the top-level keys in lower case.

    Example:
        >>> _ = Path("small.toml").write_text("N_Nodes = 20")
        >>> read_toml(Path("small.toml"))
        {'n_nodes': 20}
    """
    try:
        table = tomllib.loads("\n".join(read_text(path).splitlines()) + "\n")
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    if not table:
        raise InputError(f"{path} is empty: it sets nothing.")
    folded = {key.lower(): value for key, value in table.items()}
    if len(folded) < len(table):
        raise InputError(f"{path} sets an option twice, in different letter case.")
    return folded
