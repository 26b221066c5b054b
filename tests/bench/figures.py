"""What a case measures, and how that is printed."""

from dataclasses import dataclass
from typing import Optional, Sequence


class Skipped(Exception):
    """This machine lacks something that the case needs."""


class Invalid(Exception):
    """The case did not do the work that it was meant to measure."""


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str
    detail: str = ""
    at_most: Optional[float] = None
    at_least: Optional[float] = None

    def cells(self) -> Sequence[str]:
        target = result = ""
        if self.at_most is not None:
            target = f"at most {self._with_unit(self.at_most)}" if self.at_most else "0"
            result = "met" if self.value <= self.at_most else "missed"
        elif self.at_least is not None:
            target = f"at least {self._with_unit(self.at_least)}"
            result = "met" if self.value >= self.at_least else "missed"
        return [self.what, self._with_unit(self.value), target, result, self.detail]

    def _with_unit(self, value: float) -> str:
        return f"{number(value)} {self.unit}".strip()


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise Invalid(f"{what}: {found}, and not {expected}")
