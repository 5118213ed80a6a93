"""From a SOURCE, as a user gives it, to a city."""

from difflib import get_close_matches
from pathlib import Path

from urbanzones.city import City
from urbanzones.errors import InputError
from urbanzones.io.downloads.samples import SAMPLES, fetch_sample
from urbanzones.io.formats.gdal import is_geodatabase
from urbanzones.messages import Message, Setting
from urbanzones.simulation.city import simulate_city
from urbanzones.simulation.datasets import DATASETS

SIMULATED = {"simulated": lambda seed: simulate_city(seed=seed), **DATASETS}
NAMES = (*SIMULATED, *SAMPLES)


def resolve(source: str | Path) -> City | Path:
    """A simulated city, or the path of an extract. A file wins over a sample of the same name."""
    path, name = Path(source).expanduser(), str(source).lower()
    if path.is_file() or is_geodatabase(path):
        return path
    if name in SIMULATED:
        return SIMULATED[name](0)
    if name in SAMPLES:
        return fetch_sample(name)
    if near := get_close_matches(name, NAMES, n=1):
        hint = Message("Did you mean {name}?", name=near[0])
    else:
        hint = Message("The samples are {names}.", names=("simulated", *SAMPLES))
    raise InputError(
        "{source} is neither a file nor a sample. {hint}\n"
        "For your own POIs use {pois}, and to download a city use {place}.",
        source=str(source),
        hint=hint,
        pois=Setting("pois"),
        place=Setting("place"),
    )
