"""The record of which programs frit compiled, and which it left to XLA."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class FallbackWarning(UserWarning):
    """Given for the first program that frit leaves to XLA."""

    __module__ = "frit.jax"


class Fallback(NamedTuple):
    """A program that XLA compiled, under JAX's name for it, and why frit did not."""

    name: str
    reason: str


@dataclass(frozen=True)
class Report:
    """How many times each program was compiled since `enable`. It prints as a summary."""

    compiled: Counter[str] = field(default_factory=Counter)
    fallbacks: Counter[Fallback] = field(default_factory=Counter)

    def __str__(self) -> str:
        taken, left = self.compiled.total(), self.fallbacks.total()
        lines = [f"frit compiled {taken} of {taken + left} programs."]
        lines += [f"  {name}{_times(count)}" for name, count in self.compiled.items()]
        if left:
            lines.append(f"{left} fell back to XLA:")
            lines += [f"  {f.name}{_times(n)}: {f.reason}" for f, n in self.fallbacks.items()]
        return "\n".join(lines)


def _times(count: int) -> str:
    return f" ({count} times)" if count > 1 else ""
