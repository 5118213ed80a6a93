import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from tests.io.samples import clean, points
from urbanzones.edits import Edits
from urbanzones.io.loading import load_city
from urbanzones.io.study_file import pack_city, read_study, write_study
from urbanzones.messages import Column, Message, Setting

NOTES = (
    Message(
        "{count:,} rows need {fix: or }.", count=np.int64(1200), fix=(Column("lon"), Setting("datum", "bd09"))
    ),
    Message("Check {what}.", severity="warning", about=Setting("roads"), what=Message("{a}", a="{b}")),
    "Plain {text}",
)
WORDED = ("1,200 rows need --column lon=NAME or --datum bd09.", "Check {b}.", "Plain {text}")


def saved(path, change=lambda facts: None):
    city = replace(load_city(pois=points(clean())), notes=NOTES)
    data = pack_city(city, reference_is_given=False, zoning_notes=NOTES[:1], zone_layer=city.pois)
    change(facts := json.loads(data["city.json"]))
    write_study(path, data | {"city.json": json.dumps(facts)}, parameters={}, edits=Edits(), revision="1")
    return read_study(path)


def test_notes_come_back_as_messages_and_are_also_stored_in_words(tmp_path):
    study = saved(tmp_path / "a.uzs")
    assert (study.city.notes, study.zoning_notes) == (NOTES, NOTES[:1])
    with zipfile.ZipFile(study.path) as archive:
        assert json.loads(archive.read("city.json"))["notes"] == list(WORDED)
        assert json.loads(archive.read("study.json"))["version"] == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda facts: facts.pop("messages"),
        lambda facts: facts["messages"]["notes"][0].update(key="{unknown}"),
        lambda facts: facts["messages"]["notes"][0].update(key="{count:9999}"),
    ],
)
def test_without_usable_data_the_notes_come_back_in_words(tmp_path, change):
    assert saved(tmp_path / "a.uzs", change).city.notes == WORDED
