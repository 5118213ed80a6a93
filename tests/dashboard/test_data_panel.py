import pytest
from playwright.sync_api import expect

from urbanzones import InputError, Study
from urbanzones_dashboard.data.uploads import Request, Uploads

RIGHT_BOUNDS = [108.92118, 34.24005, 108.97823, 34.27999]


def drop(app, *files):
    app.click("Open or add data…")
    app.page.locator("input.filepond--browser").set_input_files(files)


def summary(app):
    return app.page.locator("#data-summary")


@pytest.fixture
def other_pois(town, tmp_path):
    """The western POIs, in GBK, under a header that names no category."""
    pois = town.pois.cx[: town.boundary.centroid.x, :].to_crs(4326)
    table = pois[[]].assign(经度_wgs84=pois.geometry.x, 纬度_wgs84=pois.geometry.y, 备注=pois["category"])
    table.to_csv(path := tmp_path / "西区 & co.csv", index=False, encoding="gbk")
    return path, len(table)


def test_a_refused_upload_changes_nothing_and_opens_once_corrected(app, other_pois):
    path, count = other_pois
    before = app.zone_colours()
    drop(app, path)
    expect(app.page.locator(".problem")).to_contain_text("category")
    expect(app.page.get_by_role("button", name="Open", exact=True)).to_be_disabled()
    assert app.zone_colours() == before

    app.page.get_by_label("Category", exact=True).select_option(label="备注")
    expect(summary(app)).to_contain_text(f"{count:,} POIs")
    assert app.evaluate("return model('preview').renderers[2].data_source.get_length()") == count
    with app.changing():
        app.click("Open")
    opened = app.zone_colours()
    assert opened != before
    assert app.reload().zone_colours() == opened


def test_labels_are_added_to_the_present_city(app, town_study, tmp_path):
    halves = [
        "<b>west</b>" if x < town_study.centres[:, 0].mean() else "east" for x in town_study.centres[:, 0]
    ]
    town_study.zone_layer[["zone_id"]].assign(label=halves).to_csv(path := tmp_path / "l.csv", index=False)
    drop(app, path)
    expect(app.page.get_by_label("l.csv", exact=True)).to_have_value("Labels to train on")
    with app.changing():
        app.click("Add to this study")
    expect(app.page.get_by_text("<b>west</b>").first).to_be_visible()


def test_every_file_format_is_read_correctly_as_an_upload(shared, town_study):
    for file in sorted((shared / "formats").glob("*.*")):
        if file.suffix == ".md" or file.name.startswith(("overture", "refuse-no-category")):
            continue
        uploads = Uploads()
        uploads.keep(file.name, file.read_bytes())
        assert uploads.guess([file.name]) == {file.name: "pois"}
        reading = {"crs": "EPSG:32649"} if "no-crs" in file.name else {}
        found = Request({"pois": [uploads.path(file.name)]}, reading).study(town_study).city.inspection
        assert (found["rows_kept"], found["groups"], found["categories"]) == (80, 7, 8), file.name
        assert found["bounds"] == pytest.approx(RIGHT_BOUNDS, abs=3e-5)


@pytest.mark.parametrize("name", ["../../x.csv", "/tmp/x.csv", "C:\\Users\\x.csv", "..", "a\0b"])
def test_a_files_name_never_leads_out_of_its_folder(name):
    uploads = Uploads()
    uploads.keep(name, b"x")
    assert list(uploads.path("any").parent.iterdir()) == [uploads.path(name).resolve()]


def test_a_crs_is_a_code_and_never_a_path(town_study):
    with pytest.raises(InputError, match="not a CRS code"):
        Request(reading={"crs": "+init=./mine:1"}).study(town_study)


def test_an_upload_is_never_named_after_its_temporary_folder(town, town_study):
    uploads = Uploads()
    town.pois.to_parquet(path := uploads.path("pois.parquet"))
    assert Request({"pois": [path]}).study(town_study).city.name == "Study area"
    assert Request({"pois": [path]}, title="西安").study(town_study).city.name == "西安"


def test_a_refusal_names_a_field_and_the_field_appears(app, town_study, tmp_path):
    table = town_study.zone_layer[["zone_id"]].assign(aa=lambda zones: zones.index % 2, bb="x", cc="y")
    table.replace({"aa": {0: "even", 1: "odd"}}).to_csv(path := tmp_path / "l.csv", index=False)
    drop(app, path)
    app.page.get_by_label("l.csv", exact=True).select_option("Labels to train on")
    expect(app.page.locator(".problem")).to_contain_text("the field “Label column”")
    app.enter("Label column", "aa")
    with app.changing():
        app.click("Add to this study")
    assert "odd" in "".join(app.zone_values())


def test_a_box_says_that_a_file_has_no_such_column(app, town, tmp_path):
    points = town.pois.to_crs(4326).geometry
    events = points.get_coordinates().set_axis(["lon", "lat"], axis=1)
    events = events.assign(time="2024-03-04 08:15:07", aa=range(len(events)), bb=2.5)
    events.to_csv(path := tmp_path / "events.csv", index=False)
    drop(app, path)
    app.page.get_by_label("events.csv", exact=True).select_option("Activity")
    expect(app.page.locator(".problem")).to_contain_text("the box “Has a value column”")
    app.page.get_by_role("dialog").get_by_role("checkbox").uncheck()
    expect(summary(app)).to_contain_text("with activity")


def test_a_sample_opens_and_the_dialog_is_empty_the_next_time(app):
    app.click("Open or add data…")
    app.enter("Sample", "dataset3")
    expect(summary(app)).to_contain_text(f"{len(Study('dataset3').city.pois):,} POIs")
    app.page.keyboard.press("Escape")
    expect(app.page.get_by_role("dialog")).to_be_hidden()
    app.click("Open or add data…")
    with app.changing():
        app.click("Open")
    assert len(app.zone_colours()) == Study("dataset3").n_zones
    app.click("Open or add data…")
    expect(app.page.get_by_text("A preview appears here")).to_be_visible()
    expect(app.page.get_by_role("button", name="Open", exact=True)).to_be_disabled()
