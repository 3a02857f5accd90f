"""An amount and its range, in plain words."""

from typing import NamedTuple

from landlang.assess import wording
from landlang.assess.schema.ranges import PairedDifference, Range


class Estimate(NamedTuple):
    """A figure and the ends of its range. With no range, all three are equal."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, ends: Range | PairedDifference | None) -> "Estimate":
        if ends is None or ends.low is None or ends.high is None:
            return cls(value, value, value)
        return cls(value, ends.low, ends.high)

    @property
    def is_unclear(self) -> bool:
        """Whether it could have either sign."""
        return self.low < 0 < self.high

    def unsigned(self) -> "Estimate":
        """Return it with its sign turned, if it is below 0."""
        below = self.high <= 0 and self.low < 0 if not self.is_unclear else self.value < 0
        return Estimate(-self.value, -self.high, -self.low) if below else self

    @property
    def rises(self) -> bool:
        return self.unsigned() is self

    def in_words(self, unit: str, what: str = "") -> str:
        """Return words such as "about 21 km² more forest (likely 10 to 44)"."""
        scale, word = self._scale()
        low, high = self.low / scale, self.high / scale
        figure, ends = wording.rounded(self.value / scale, high - low), wording.span(low, high)
        ranged = " to " in ends
        parts = ("about" * ranged, figure, word, unit, what, f"(likely {ends})" * ranged)
        return " ".join(filter(None, parts))

    def either_way(self, unit: str) -> str:
        """Return words such as "likely from 34 km² less to 35 km² more"."""
        scale, word = self._scale()
        width = (self.high - self.low) / scale
        less, more = (wording.rounded(abs(end) / scale, width) for end in (self.low, self.high))
        return " ".join(filter(None, ("likely from", less, "less to", more, word, unit, "more")))

    def _scale(self) -> tuple[float, str]:
        return (1e6, "million") if max(map(abs, self)) >= 1e6 else (1, "")
