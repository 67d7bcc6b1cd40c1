"""What the user should know about their data."""

from dataclasses import dataclass, field
from typing import Literal

from scca.messages.errors import quoted

HEADINGS = {"check": "To check", "left out": "Left out", "done": "Preparation"}


@dataclass(frozen=True)
class Note:
    """Something that was left out, was done, or only the user can judge; and what it concerns."""

    kind: Literal["left out", "done", "check"]
    text: str
    names: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.text}: {quoted(self.names)}." if self.names else f"{self.text}."
