"""Real cities to try: OpenStreetMap extracts in public repositories, each pinned by commit and checksum."""

import os
from pathlib import Path

from urbanzones.errors import InputError
from urbanzones.io.downloads.fetching import download
from urbanzones.messages import Message

HOST = "https://raw.githubusercontent.com"
SAMPLES = {
    "helsinki": (
        "DigitalGeographyLab/green-paths-2/80eecc316a4fd86084c82259ffabf597a7badf4f/"
        "green_paths_2/tests/data/osm/test_hki_centra.osm.pbf",
        "255a360262905cbf2839de223fa4d192165dab6ab318ce80e488b50e34a2a2ce",
    ),
    "aachen": (
        "motis-project/test-data/1167cf9b6e17056b2b314500a3af8dea10814a8c/aachen.osm.pbf",
        "46c5926fec4d3557176b7841c05046279684b0ceabf463d55b83af9c60c622b3",
    ),
    "newport": (
        "datasciencecampus/transport-network-performance/51ee214ba71f5c19ecfd7ef56c28aa5a72db6ad7/"
        "tests/data/newport-2023-06-13.osm.pbf",
        "7ef0c0a69c7fe3794006f89db4711bb60f9b2df59fa1834574aac90843299d88",
    ),
}
"""Each sample's path on the host, and its SHA-256. © OpenStreetMap contributors, ODbL 1.0."""


def fetch_sample(name: str) -> Path:
    """A sample city's extract, downloaded on first use. `URBANZONES_SAMPLES_URL` names a mirror."""
    if name not in SAMPLES:
        raise InputError(
            "There is no sample called '{name}'. The samples are {samples}.",
            name=name,
            samples=tuple(SAMPLES),
        )
    path, checksum = SAMPLES[name]
    host = os.environ.get("URBANZONES_SAMPLES_URL") or HOST
    return download(
        f"{host.rstrip('/')}/{path}",
        f"{name}.osm.pbf",
        title=Message("Downloading {city}", city=name.title()),
        checksum=f"sha256:{checksum}",
        remedy=Message(
            "Or open the simulated city or your own files; URBANZONES_SAMPLES_URL names a mirror."
        ),
    )
