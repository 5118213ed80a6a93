"""A study's inputs, read and validated: the city, and each layer that was given beside it."""

from pathlib import Path

import geopandas as gpd
import pandas as pd

from urbanzones.cache import cached
from urbanzones.city import Activity, City
from urbanzones.errors import InputError, MissingInputError
from urbanzones.io.activity import read_activity
from urbanzones.io.downloads.place import download_place
from urbanzones.io.formats.tables import read_table
from urbanzones.io.labels import read_labels
from urbanzones.io.loading import load_city, load_snapshot
from urbanzones.io.options import ReadOptions
from urbanzones.io.study_file import SavedStudy, is_study_file, read_study
from urbanzones.messages import Message, Setting
from urbanzones.models.auto import user_prior
from urbanzones.study.sources import resolve
from urbanzones.study.tracking import Settings


def files(study: Settings) -> set[Path]:
    """The paths among the inputs."""
    given = (getattr(study, name) for name in study.stamps)
    parts = (part for layer in given for part in (layer if isinstance(layer, list | tuple) else [layer]))
    return {Path(part).expanduser().resolve() for part in parts if isinstance(part, str | Path)}


@cached(keep=2)
def saved(study: Settings) -> SavedStudy | None:
    """The study file that the study was opened from, if any."""
    if is_study_file(study.source):
        return read_study(Path(study.source).expanduser())
    return study.source if isinstance(study.source, SavedStudy) else None


@cached(keep=2)
def city(study: Settings) -> City:
    """The validated layers, in one metric CRS."""
    return _load(study)


@cached(keep=4)
def labels(study: Settings, role: str) -> pd.DataFrame | None:
    """The "labels" or the "reference" as they were read: a table of ids, or polygons."""
    loaded = city(study)
    if (source := getattr(study, role)) is None:
        return getattr(loaded, role)
    layer = read_labels(source, loaded.crs, _options(study), roads=loaded.roads)
    if isinstance(layer, gpd.GeoDataFrame):
        _require_datum(study)
    return layer


@cached(keep=2)
def activity(study: Settings) -> Activity | None:
    """The activity as it was read."""
    if study.activity is None:
        return city(study).activity
    _require_datum(study)
    return read_activity(study.activity, city(study), _options(study))


@cached(keep=2)
def later_pois(study: Settings) -> gpd.GeoDataFrame | None:
    """The later snapshot of the POIs."""
    if study.later_pois is not None:
        return load_snapshot(study.later_pois, city(study), _options(study))
    stored = saved(study)
    return None if stored is None or stored.later_pois is None else stored.later_pois.to_crs(city(study).crs)


@cached(keep=2)
def prior(study: Settings) -> pd.DataFrame | None:
    """The user's own rows for the category prior."""
    if study.prior is not None:
        table = read_table(study.prior, ReadOptions(encoding=study.encoding))
        user_prior.check_matches(table, city(study).pois)
        return table
    stored = saved(study)
    return None if stored is None or stored.prior is None else user_prior.saved_rows(stored.prior)


def notes(study: Settings) -> tuple[Message, ...]:
    table = prior(study)
    return () if table is None else user_prior.notes(table, city(study).pois)


def _options(study: Settings) -> ReadOptions:
    columns = tuple(study.columns.items())
    return ReadOptions(datum=study.datum, crs=study.crs, encoding=study.encoding, columns=columns)


@cached(keep=2)
def _base(study: Settings) -> City | Path | None:
    """The city or extract whose layers the other inputs replace. None where the POIs are all there is."""
    if study.place:
        if study.source is not None:
            raise InputError("Both a source and a place were given. Keep one of them.")
        return download_place(study.place)
    if stored := saved(study):
        return stored.city
    if study.source is not None:
        return study.source if isinstance(study.source, City) else resolve(study.source)
    if study.pois is not None:
        return None
    if not (study.roads is None and study.zones is None and study.boundary is None):
        raise MissingInputError("There are layers but no POIs. Add them with {pois}.", pois=Setting("pois"))
    return resolve("simulated")


def _load(study: Settings, *, overlaid: bool = False) -> City:
    layers = {role: getattr(study, role) for role in ("pois", "roads", "zones", "boundary")}
    return load_city(_base(study), **layers, options=_options(study), overlaid=overlaid)


@cached(keep=2)
def _require_datum(study: Settings) -> None:
    """Refuse POIs whose datum is unsettled. That is allowed only until another layer is laid over them."""
    if study.pois is not None and city(study).roads is None:
        _load(study, overlaid=True)
