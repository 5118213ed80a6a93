import pytest

from urbanzones.messages import Column, Message, Setting
from urbanzones_dashboard.wording import on_page


@pytest.mark.parametrize(
    ("subject", "shown"),
    [
        (Setting("crs"), "the field “CRS”"),
        (Setting("crs", "EPSG:32649"), "“EPSG:32649” in the field “CRS”"),
        (Setting("datum", "bd09"), "“BD-09” in the field “Datum of the POIs”"),
        (Column("category", "kind"), "“kind” in the field “Category”"),
        (Setting("later_pois"), "a later POI file"),
        (Setting("activity"), "an activity file"),
        (Setting("min_pois"), "“Fewest POIs”"),
        (Setting("min_pois", 0), "“Fewest POIs” set to 0"),
        (Setting("port"), "--port"),
        (Column("lon"), "the field “Longitude or x”"),
        (Column("road_class"), "the field “Road class column”"),
        ("my--crs.csv", "my--crs.csv"),
    ],
)
def test_a_setting_is_named_by_its_control(subject, shown):
    assert on_page(Message("Try {this}.", this=subject)) == f"Try {shown}."
