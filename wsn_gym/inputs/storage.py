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
    """Write a file so that it is never seen half written.

    Args:
        path: The file to make or replace.

    Returns:
        A context that gives a hidden file to write. It becomes `path` if no error is raised.

    Example:
        >>> with replacing(Path("notes.txt")) as partial:
        ...     _ = partial.write_text("done")
    """
    partial = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong while a stored file is read into one line that names the file.

    Args:
        path: The file that is being read.

    Returns:
        A context, which raises `InputError` in place of any other error.

    Example:
        >>> with reading(Path("none.json")):
        ...     Path("none.json").read_text()
        Traceback (most recent call last):
        wsn_gym.inputs.errors.InputError: none.json is missing.
    """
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
    """Refuse a file that a later release wrote.

    Args:
        path: The file, for the message.
        version: The format version that it holds.
        newest: The newest version that this code reads.

    Example:
        >>> check_version(Path("run.json"), 1, newest=1)
    """
    if version > newest:
        raise InputError(f"{path} has format {version}: it needs a newer wsn-gym.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder, and keep other commands out of it.

    Args:
        folder: The folder.

    Returns:
        A context that holds the lock. It raises `InputError` if another command holds it.

    Example:
        >>> with locked(Path("out")):
        ...     _ = Path("out/a.txt").write_text("mine")
    """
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
    """Whether wsn-gym wrote a file. Each of ours names its format, near its start or its end.

    Args:
        path: The file.

    Returns:
        False also if there is no such file.

    Example:
        >>> _ = Path("run.json").write_text('{"format_version": 1}')
        >>> is_ours(Path("run.json"))
        True
    """
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return bool(_OUR_MARK.search(start + file.read()))


def refuse_to_replace(paths: Iterable[Path]) -> None:
    """Raise `InputError` if any of these files exists and is not one that wsn-gym wrote.

    Args:
        paths: The files that are about to be written.

    Example:
        >>> refuse_to_replace([Path("new.csv")])
    """
    for path in paths:
        if path.exists() and not is_ours(path):
            raise InputError(
                f"{path} exists, and wsn-gym did not write it. Move it, or use another --out."
            )


@contextmanager
def staged(folder: Path, earlier: Iterable[Path] = ()) -> Iterator[Path]:
    """Write several files so that either all of them appear or none does.

    Args:
        folder: Where they go. It must exist.
        earlier: Files of ours that the new ones replace. Those not written again are removed.

    Returns:
        A context that gives a hidden folder to fill.

    Example:
        >>> with staged(Path(".")) as stage:
        ...     _ = (stage / "table.md").write_text("done")
        >>> Path("table.md").read_text()
        'done'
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
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
