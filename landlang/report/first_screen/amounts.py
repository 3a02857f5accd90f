"""An amount and its range, in plain words."""

from typing import NamedTuple

from landlang.assess import wording
from landlang.assess.schema.ranges import PairedDifference, Range
from landlang.study.study import LOW

PROBABLE = 0.75  # the least share of the runs that go one way


class Estimate(NamedTuple):
    """A figure, and the percentiles of its runs. With no range, all are equal."""

    value: float
    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, value: float, ends: Range | PairedDifference | None) -> "Estimate":
        if ends is None or ends.low is None or ends.middle is None or ends.high is None:
            return cls(value, value, value, value)
        return cls(value, ends.low, ends.middle, ends.high)

    @property
    def is_unclear(self) -> bool:
        """Whether it could have either sign."""
        return self.low < 0 < self.high or self.value * (self.low + self.high) < 0

    @property
    def is_probable(self) -> bool:
        """Whether most runs have the figure's sign. Their share is read off the percentiles."""
        if self.value * self.middle <= 0:
            return False
        beyond = -self.low if self.value > 0 else self.high
        return LOW + (0.5 - LOW) * beyond / (beyond + abs(self.middle)) <= 1 - PROBABLE

    @property
    def rises(self) -> bool:
        return (self.value or self.low + self.high) >= 0

    def unsigned(self) -> "Estimate":
        return self if self.rises else Estimate(-self.value, -self.high, -self.middle, -self.low)

    def size(self, unit: str) -> str:
        """Return the figure alone, as in "about 21 km²"."""
        figure, ends = self._texts()
        return _joined("about" * (" to " in ends), figure, self._scale()[1], unit)

    def in_words(self, unit: str, what: str = "") -> str:
        """Return words such as "about 21 km² more forest (likely 10 to 44)"."""
        ends = self._texts()[1]
        return _joined(self.size(unit), what, f"(likely {ends})" * (" to " in ends))

    def either_way(self, unit: str) -> str:
        """Return words such as "likely from 34 less to 35 km² more"."""
        scale, word = self._scale()
        width = (self.high - self.low) / scale
        low, high = (wording.rounded(abs(end) / scale, width) for end in (self.low, self.high))
        first, last = ("less" if end < 0 else "more" for end in (self.low, self.high))
        return _joined("likely from", low, word, first, "to", high, word, unit, last)

    def _texts(self) -> tuple[str, str]:
        value, low, _, high = (each / self._scale()[0] for each in self)
        return wording.rounded(value, high - low), wording.span(low, high)

    def _scale(self) -> tuple[float, str]:
        return (1e6, "million") if max(map(abs, self)) >= 1e6 else (1, "")


def _joined(*words: str) -> str:
    return " ".join(filter(None, words))
