"""The colours of the report, and the legends of the maps that do not show classes.

Any two colours of one legend can be told apart with the common kinds of colour blindness.
"""

from collections.abc import Sequence
from typing import NamedTuple

INK, MUTED, GRID_COLOR, NEUTRAL = "#1c2430", "#566170", "#dde1e6", "#e9ebee"
# These are Okabe and Ito's.
SERIES_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
Dash = tuple[int, int]  # the lengths of a stroke and of a gap, in pixels
DASHES = (None, (7, 3), (2, 2))
LIMIT_DASH = (4, 3)


class LegendKey(NamedTuple):
    """An entry of a legend. It is drawn as a line if `stroke` is true, and otherwise as a box."""

    label: str
    color: str
    stroke: bool = False
    dash: Dash | None = None


ERRORS = (
    LegendKey("correctly unchanged", NEUTRAL),
    LegendKey("hit: the right change", "#0072b2"),
    LegendKey("wrong hit: changed, to another class", INK),
    LegendKey("miss: a change not simulated", "#e69f00"),
    LegendKey("false alarm: a change that did not happen", "#cc79a7"),
)
AGREEMENT_STEPS = (0.7, 0.9, 1)
AGREEMENT = (
    LegendKey("every run agrees", NEUTRAL),
    LegendKey("90 % or more", "#9ecae1"),
    LegendKey("70 % or more", "#3182bd"),
    LegendKey("under 70 %", "#08306b"),
)
RISK_STEPS = (0.02, 0.1, 0.25, 0.5, 0.75)
RISK = (
    LegendKey("under 2 %", NEUTRAL),
    LegendKey("2 to 10 %", "#fee391"),
    LegendKey("10 to 25 %", "#fdb43f"),
    LegendKey("25 to 50 %", "#e0640e"),
    LegendKey("50 to 75 %", "#9e3303"),
    LegendKey("over 75 %", "#451604"),
)
# Each step is the share of a cell that is expected to be lost in a year. The colours are RISK's.
YEARLY_LOSS_STEPS = (0.0001, 0.001, 0.003, 0.01, 0.03)
# The land that would lose most comes first. Each step is a share of the whole expected loss.
PRIORITY_STEPS = (0.25, 0.5, 0.75, 0.95)
PRIORITY = (
    LegendKey("the first quarter of the expected loss", "#3f007d"),
    LegendKey("the second quarter", "#ae017e"),
    LegendKey("the third quarter", "#f768a1"),
    LegendKey("the next 20 %", "#fcb8a8"),
    LegendKey("the rest", NEUTRAL),
)


def series_keys(labels: Sequence[str]) -> dict[str, LegendKey]:
    """Give each label a colour. When the colours run out, use them again with a dash pattern."""
    return {
        label: LegendKey(
            label,
            SERIES_COLORS[i % len(SERIES_COLORS)],
            True,
            DASHES[i // len(SERIES_COLORS) % len(DASHES)],
        )
        for i, label in enumerate(labels)
    }


def difference_keys(scenario: str) -> tuple[LegendKey, ...]:
    """Return a key for each code of `outcomes.differences`."""
    return (
        LegendKey("the same in both", NEUTRAL),
        LegendKey(f"spared by {scenario}", "#0072b2"),
        LegendKey(f"changed only under {scenario}", "#e8770e"),
        LegendKey("changed differently", "#cc79a7"),
    )


def class_difference_keys(scenario: str, label: str) -> tuple[LegendKey, ...]:
    """Return the keys of a difference in one class. Blue is more of it, and orange is less."""
    return (
        LegendKey(f"no difference in {label}", NEUTRAL),
        LegendKey(f"stays {label} only under {scenario}", "#00508f"),
        LegendKey(f"becomes {label} only under {scenario}", "#56b4e9"),
        LegendKey(f"stops being {label} only under {scenario}", "#a63603"),
        LegendKey(f"kept from becoming {label} by {scenario}", "#f5a623"),
    )
