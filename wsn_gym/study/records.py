"""The store of finished work in a result folder."""

import json
import sqlite3
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wsn_gym.inputs.errors import InputError

FORMAT_VERSION = 1
FILE_NAME = "records.sqlite"


class Records:
    """JSON values by key and seed. A write is whole or absent, whenever the process is killed."""

    def __init__(self, folder: Path | None) -> None:
        path = folder / FILE_NAME if folder else ":memory:"
        self._db = sqlite3.connect(path, timeout=60)
        try:
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} cannot be read: {error}.") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format {version}: it needs a newer wsn-gym.")
        self._db.executescript(
            "CREATE TABLE IF NOT EXISTS records (key, seed, value, PRIMARY KEY (key, seed));"
            f"PRAGMA user_version = {FORMAT_VERSION};"
        )

    def put(self, key: str, by_seed: Mapping[int, Any]) -> None:
        rows = [
            (key, seed, zlib.compress(json.dumps(value, default=repr).encode()))
            for seed, value in by_seed.items()
        ]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)

    def get(self, key: str, seed: int) -> Any:
        query = "SELECT value FROM records WHERE key = ? AND seed = ?"
        row = self._db.execute(query, (key, seed)).fetchone()
        return json.loads(zlib.decompress(row[0])) if row else None

    def seeds(self, key: str) -> set[int]:
        return {seed for (seed,) in self._db.execute("SELECT seed FROM records WHERE key=?", [key])}

    def close(self) -> None:
        self._db.close()
