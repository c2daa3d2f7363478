"""What a run of the benchmark yields, and the file that keeps it between runs."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Row:
    """Times are medians, in milliseconds."""

    group: str
    name: str
    fused: float
    unfused: float
    compile: float
    xla_compile: float
    frameworks: dict[str, float]
    eigen: float | None
    limit: float
    limited_by: str

    @property
    def rival(self) -> str:
        return min(self.frameworks, key=self.frameworks.__getitem__)

    @property
    def speed_up(self) -> float:
        return self.frameworks[self.rival] / self.fused


@dataclass
class Pair:
    name: str
    ours: float
    theirs: float


@dataclass
class Results:
    machine: str = ""
    rows: dict[str, Row] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    # For each series, such as "solve f32": (n, LAPACKE's time over frit's).
    sweep: dict[str, list[tuple[int, float]]] = field(default_factory=dict)
    pairs: dict[str, list[Pair]] = field(default_factory=dict)  # by rival

    @staticmethod
    def load(path: Path) -> Results:
        if not path.exists():
            return Results()
        fields = json.loads(path.read_text())
        rows = {name: Row(**row) for name, row in fields["rows"].items()}
        pairs = {k: [Pair(**pair) for pair in v] for k, v in fields.get("pairs", {}).items()}
        return Results(**fields | {"rows": rows, "pairs": pairs})

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".tmp")
        draft.write_text(json.dumps(asdict(self), indent=1))
        draft.replace(path)
