"""Find a city's functional zones from its points of interest and roads.

The public names load on first use, so that `urbanzones --help` imports no scientific library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from urbanzones.errors import InputError as InputError
    from urbanzones.models.topics.spatial_lda import SpatialLDA as SpatialLDA
    from urbanzones.simulation.city import simulate_city as simulate_city
    from urbanzones.space.cooccurrence import network_cooccurrence as network_cooccurrence
    from urbanzones.study import Study as Study

_HOMES = {
    "InputError": "errors",
    "SpatialLDA": "models.topics.spatial_lda",
    "Study": "study",
    "network_cooccurrence": "space.cooccurrence",
    "simulate_city": "simulation.city",
}
__all__ = ["InputError", "SpatialLDA", "Study", "network_cooccurrence", "simulate_city"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'urbanzones' has no attribute {name!r}")
    return getattr(import_module(f"urbanzones.{_HOMES[name]}"), name)
