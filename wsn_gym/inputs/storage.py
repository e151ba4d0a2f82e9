"""Files that we write for users, and read again."""

import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wsn_gym.inputs.errors import InputError

MARK = "wsn-gym format_version 1"  # for the metadata of pictures and weights
_OUR_MARK = re.compile(rb"format[-_]version|Made by: wsn-gym ")
_END_BYTES = 65_536


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A hidden file to write. It takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong while a stored file is read becomes one line that names the file."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path} is missing.") from None
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise InputError(f"{path} is damaged, and cannot be loaded ({cause}).") from None


def check_version(path: Path, version: int, newest: int) -> None:
    if version > newest:
        raise InputError(f"{path} has format {version}: it needs a newer wsn-gym.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other commands out of it."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / ".lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another command is writing to {folder}. Wait for it to end.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error}") from None
    try:
        yield
    finally:
        lock.release()


def is_ours(path: Path) -> bool:
    """Every file that a command writes names its format, near its start or its end."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return bool(_OUR_MARK.search(start + file.read()))


def refuse_to_replace(paths: Iterable[Path]) -> None:
    """Raise if any of these files exists and is not one that we wrote."""
    for path in paths:
        if path.exists() and not is_ours(path):
            raise InputError(
                f"{path} exists, and wsn-gym did not write it. Move it, or use another --out."
            )


@contextmanager
def staged(folder: Path, earlier: Iterable[Path] = ()) -> Iterator[Path]:
    """A hidden folder to fill. Only if all goes well do its files move into `folder`.

    They then take the place of the `earlier` files, which are known to be ours.
    """
    with TemporaryDirectory(prefix=".", dir=folder) as name:
        stage, old = Path(name), set(earlier)
        yield stage
        moves = {f: folder / f.relative_to(stage) for f in sorted(stage.rglob("*")) if f.is_file()}
        refuse_to_replace(sorted(set(moves.values()) - old))
        try:
            _move(moves)
        except KeyboardInterrupt:  # half of the files would be of no use
            _move({file: target for file, target in moves.items() if file.exists()})
            raise
        for path in old - set(moves.values()):
            path.unlink(missing_ok=True)


def _move(moves: dict[Path, Path]) -> None:
    for file, target in moves.items():
        target.parent.mkdir(exist_ok=True)
        file.replace(target)
