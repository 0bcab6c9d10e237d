"""Records which trained model serves each task. The shipped one does until another is promoted."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from models.errors import UserError

SHIPPED_FOLDER = Path(__file__).parent / "shipped"
SHIPPED = 0
BY_OPERATOR, BY_RETRAINING = "operator", "retraining"


@dataclass(frozen=True)
class Version:
    task: str
    number: int
    path: Path
    origin: str = "shipped"
    created_at: str = ""
    note: str = ""
    figures: Mapping[str, float] = field(default_factory=dict)


@dataclass
class _Ledger:
    versions: list[dict[str, Any]] = field(default_factory=list)
    promoted: list[int] = field(default_factory=list)  # The last one serves, and a rollback drops it.


class Versions:
    """A model's file is whole before the ledger names it, so a killed run changes nothing."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._folder = home / "models"

    def tasks(self) -> list[str]:
        shipped = {path.stem for path in SHIPPED_FOLDER.glob("*.safetensors")}
        return sorted(shipped | {path.parent.name for path in self._folder.glob("*/versions.json")})

    def all(self, task: str) -> list[Version]:
        """Returns the oldest first."""
        shipped = self._shipped(task)
        trained = [self._trained(task, row) for row in self._read(task).versions]
        return [shipped, *trained] if shipped.path.exists() else trained

    def get(self, task: str, number: int) -> Version:
        for version in self.all(task):
            if version.number == number:
                return version
        raise UserError(f"There is no version {number} of {task}. `newsdesk models` lists them.")

    def current(self, task: str) -> Version:
        promoted = self._read(task).promoted
        return self.get(task, promoted[-1]) if promoted and promoted[-1] != SHIPPED else self._shipped(task)

    def serving(self, task: str) -> Path:
        """Files never change, so a server need reload only when this does."""
        return self.current(task).path

    def add(
        self,
        task: str,
        save: Callable[[Path], object],
        figures: Mapping[str, float],
        note: str = "",
        origin: str = BY_OPERATOR,
    ) -> Version:
        """`save` writes the model to the path that it is given. The version does not serve until it is promoted."""
        with self._editing(task) as ledger:
            number = max((row["number"] for row in ledger.versions), default=SHIPPED) + 1
            save(self._path(task, number))
            ledger.versions.append(
                {
                    "number": number,
                    "origin": origin,
                    "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
                    "note": note,
                    "figures": {name: float(value) for name, value in figures.items()},
                }
            )
        return self.get(task, number)

    def promote(self, task: str, number: int, instead_of: int | None = None) -> bool:
        """With `instead_of`, does nothing and returns False if another version has come to serve meanwhile."""
        if not self.get(task, number).path.exists():
            raise UserError(f"The file of {task} version {number} is gone. Restore a backup, or train it again.")
        with self._editing(task) as ledger:
            serving = ledger.promoted[-1] if ledger.promoted else SHIPPED
            if instead_of not in (None, serving):
                return False
            if number != serving:
                ledger.promoted.append(number)
        return True

    def roll_back(self, task: str) -> Version:
        """Returns to the version that served before this one."""
        if not self._read(task).promoted:
            raise UserError(f"No version of {task} has been promoted, so there is nothing to roll back.")
        with self._editing(task) as ledger:
            del ledger.promoted[-1:]
        return self.current(task)

    def prune(self, task: str, keep: int) -> None:
        """Deletes all but the newest `keep` of the weekly job's versions. The operator's own always stay."""
        with self._editing(task) as ledger:
            automatic = [row["number"] for row in ledger.versions if row["origin"] == BY_RETRAINING]
            stale = set(automatic[:-keep]) - set(ledger.promoted[-1:])
            ledger.versions = [row for row in ledger.versions if row["number"] not in stale]
            ledger.promoted = [number for number in ledger.promoted if number not in stale]
        for number in stale:
            self._path(task, number).unlink(missing_ok=True)

    def _shipped(self, task: str) -> Version:
        return Version(task, SHIPPED, SHIPPED_FOLDER / f"{task}.safetensors")

    def _trained(self, task: str, row: Mapping[str, Any]) -> Version:
        path = self._path(task, row["number"])
        return Version(task, row["number"], path, row["origin"], row["created_at"], row["note"], row["figures"])

    def _path(self, task: str, number: int) -> Path:
        return self._folder / task / f"{number}.safetensors"

    def _read(self, task: str) -> _Ledger:
        path = self._folder / task / "versions.json"
        try:
            stored = json.loads(path.read_bytes())
            return _Ledger(stored["versions"], stored["promoted"])
        except FileNotFoundError:
            return _Ledger()
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise UserError(
                f"{path} cannot be read ({error}). Restore a backup, or move its folder away to use the shipped model."
            ) from error

    @contextmanager
    def _editing(self, task: str) -> Iterator[_Ledger]:
        folder = self._folder / task
        try:
            self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "lock"):
                for leftover in folder.glob("*.partial"):
                    leftover.unlink()
                ledger = self._read(task)
                yield ledger
                with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".partial", delete=False) as file:
                    json.dump({"versions": ledger.versions, "promoted": ledger.promoted}, file, indent=1)
                    file.flush()
                    os.fsync(file.fileno())
                Path(file.name).replace(folder / "versions.json")
        except OSError as error:
            raise UserError(f"Cannot write to {folder} ({error.strerror}). Check its space and rights.") from error
