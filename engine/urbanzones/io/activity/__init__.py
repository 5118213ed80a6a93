"""Activity by place, day and hour."""

from urbanzones.io.activity.places import place_activity
from urbanzones.io.activity.reading import read_activity, read_activity_tables

__all__ = ["place_activity", "read_activity", "read_activity_tables"]
