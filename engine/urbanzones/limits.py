"""The largest inputs that are accepted. Each lies far above a real city, and is checked before the work."""

from urbanzones.errors import InputError
from urbanzones.messages import Text

MAX_FILE_BYTES = 4 * 2**30
"""A file that is read whole. Parquet files are read by parts, so only their rows count."""
MAX_UNPACKED_BYTES = 4 * 2**30
"""The contents of a zip or gzip file, or of a workbook."""
MAX_FILES = 5_000
"""The files that make up one layer."""
MAX_ROWS = 50_000_000
MAX_OSM_OBJECTS = 10_000_000
"""The POIs, roads and areas of an extract that lie in the study area."""
MAX_COLUMNS = 5_000
MAX_CATEGORIES = 5_000
"""Co-occurrence is a dense category × category matrix."""
MAX_ZONES = 200_000
MAX_RASTER_CELLS = 100_000_000
"""The raster that parcels are cut from."""
MAX_NETWORK_DISTANCE = 5_000
"""Metres along roads."""


def check_limit(amount: float, limit: float, what: Text, remedy: Text) -> None:
    """Refuse an amount past its limit. `what` names the input and the unit: "pois.csv: rows"."""
    if amount > limit:
        raise InputError(
            "{what}: {amount:,.0f} is past the limit of {limit:,.0f}. {remedy}",
            what=what,
            amount=amount,
            limit=limit,
            remedy=remedy,
        )
