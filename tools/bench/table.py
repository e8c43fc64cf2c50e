"""A Markdown table, printed a row at a time."""

import contextlib
import traceback
from collections.abc import Iterator

from .checks import Mismatch


class Table:
    def __init__(self, heading: list[str]) -> None:
        self.failures = 0
        print()
        self.add(heading)
        print("|---" * len(heading) + "|")

    def add(self, cells: list[str]) -> None:
        print("| " + " | ".join(cells) + " |", flush=True)

    @contextlib.contextmanager
    def measuring(self, name: str) -> Iterator[None]:
        """An error becomes a row, so that the later rows are still measured."""
        try:
            yield
        except Exception as error:
            self.failures += 1
            first_line = str(error).partition("\n")[0]
            self.add([name, f"FAILED: {first_line}"])
            if not isinstance(error, Mismatch):
                traceback.print_exc()
