"""Text as rows of words, held so that a million rows need no loop of Python."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import ModelError
from ..numbers import Array


@dataclass(frozen=True)
class Words:
    """A row is a line that has words outside its comment. It has `widths[row]` of the `texts`, from `starts[row]`."""

    texts: Array
    lines: Array
    starts: Array
    widths: Array

    @classmethod
    def of(cls, text: str) -> "Words":
        text = re.sub("#.*", "", text)
        widths = np.fromiter(map(len, map(str.split, text.split("\n"))), np.int64)
        used = np.flatnonzero(widths)
        texts = np.fromiter(text.split(), object, widths.sum())
        return cls(texts, used + 1, (np.cumsum(widths) - widths)[used], widths[used])

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Any) -> "Words":
        return Words(self.texts, self.lines[rows], self.starts[rows], self.widths[rows])

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """The line and the words of each row."""
        for line, start, width in zip(self.lines, self.starts, self.widths, strict=True):
            yield int(line), self.texts[start : start + width].tolist()

    def column(self, index: int) -> list[str]:
        """One word of each row, or "" where the row is too short."""
        return np.where(index < self.widths, self.texts.take(self.starts + index, mode="clip"), "").tolist()

    def refuse(self, faulty: Array, cause: str) -> None:
        if faulty.any():
            raise ModelError(f"line {self.lines[faulty.argmax()]}: {cause}")
