"""The store of finished work in a result folder."""

import json
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.storage import check_version

FORMAT_VERSION = 1
FILE_NAME = "records.sqlite"


class StoreError(InputError):
    """The records cannot be read or written. No policy is at fault."""


class Records:
    """JSON values by key and seed. A write is whole or absent, whenever the process is killed."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / FILE_NAME if folder else Path(":memory:")
        with self._naming_the_file():
            self._db = sqlite3.connect(self._path, timeout=60)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            check_version(self._path, version, FORMAT_VERSION)
            tables = {name for (name,) in self._db.execute("SELECT tbl_name FROM sqlite_master")}
            if tables - {"records"}:
                raise InputError(f"{self._path} is another program's. Use another --out.")
            self._db.executescript(
                "CREATE TABLE IF NOT EXISTS records (key, seed, value, PRIMARY KEY (key, seed));"
                f"PRAGMA user_version = {FORMAT_VERSION};"
            )

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, zlib.error, json.JSONDecodeError) as error:
            raise StoreError(f"{self._path} cannot be used: {error}.") from None

    def put(self, key: str, by_seed: Mapping[int, Any]) -> None:
        rows = [
            (key, seed, zlib.compress(json.dumps(value, default=repr).encode()))
            for seed, value in by_seed.items()
        ]
        with self._naming_the_file(), self._db:
            self._db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)

    def get(self, key: str, seed: int) -> Any:
        query = "SELECT value FROM records WHERE key = ? AND seed = ?"
        with self._naming_the_file():
            row = self._db.execute(query, (key, seed)).fetchone()
            return json.loads(zlib.decompress(row[0])) if row else None

    def seeds(self, key: str) -> set[int]:
        query = "SELECT seed FROM records WHERE key = ?"
        with self._naming_the_file():
            return {seed for (seed,) in self._db.execute(query, [key])}

    def close(self) -> None:
        self._db.close()
