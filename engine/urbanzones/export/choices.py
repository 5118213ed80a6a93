"""`Choices` says which topic, hour or function an exported figure or table shows."""

from urbanzones.views.choices import Choices

__all__ = ["Choices"]
