"""`Study`: the one object that wires inputs and parameters to lazily computed results."""

from urbanzones.study.study import Study

__all__ = ["Study"]
