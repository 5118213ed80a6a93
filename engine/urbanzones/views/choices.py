"""What a viewer has chosen to look at. Figures and tables are drawn for these choices."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Choices:
    """A topic, function or day that the study lacks gives way to the first one that it has."""

    topic: int = 0
    relevance: float = 0.6
    """1 ranks a topic's categories by probability, 0 by how peculiar to the topic they are."""
    function: str = ""
    """The function whose share is mapped."""
    day: str = "workday"
    hour: int = 12
    activity_by: str = "function"
    """Or "cluster"."""
    activity_scale: str = "density"
    """Or "absolute", or "normalised"."""


USUAL = Choices()
