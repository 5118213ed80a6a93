"""The formats that GDAL reads, and the files that it must not be given."""

import contextlib
import json
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import shapely

from tests.io.samples import assert_same, clean, points, street_town
from urbanzones.errors import InputError
from urbanzones.io.formats import gdal
from urbanzones.io.formats.notes import notes_of
from urbanzones.io.formats.tables import read_table
from urbanzones.io.options import ReadOptions
from urbanzones.io.pois.reading import read_pois
from urbanzones.io.polygons import read_zones
from urbanzones.io.roads import read_roads
from urbanzones.io.roles import guess_roles, layer_roles

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
WGS84 = ReadOptions(datum="wgs84")
WRITERS = {
    "a.kml": {"driver": "LIBKML"},
    "a.kmz": {"driver": "LIBKML"},
    "a.gml": {},
    "a.xml": {"driver": "GML"},
    "a.tab": {"driver": "MapInfo File", "encoding": "gbk"},
    "a.mif": {"driver": "MapInfo File", "encoding": "gbk"},
    "a.gdb": {"driver": "OpenFileGDB"},
    "a.sqlite": {"driver": "SQLite"},
    "a.shz": {"driver": "ESRI Shapefile"},
}


def layer():
    return points(clean()).rename(columns={"group": "level1", "category": "level2"})


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("name", [*WRITERS, "a.feather"])
def test_each_format_is_read_and_nothing_is_left_beside_it(tmp_path, name, zipped):
    (folder := tmp_path / "data").mkdir()
    path = folder / name
    layer().to_file(path, **WRITERS[name]) if name in WRITERS else layer().to_feather(path)
    if zipped:
        path = shutil.make_archive(tmp_path / "packed", "zip", folder)
    before = set(tmp_path.rglob("*"))
    assert_same(read_pois(path, options=WGS84)[0])
    assert notes_of(read_table(path, role="pois")) == ()
    assert set(tmp_path.rglob("*")) == before


def test_gml_without_its_schema_leaves_no_gfs(tmp_path):
    layer().to_file(tmp_path / "a.gml", XSISCHEMA="OFF")
    assert_same(read_pois(tmp_path / "a.gml", options=WGS84)[0])
    assert [path.name for path in tmp_path.iterdir()] == ["a.gml"]


def test_dxf_roads_need_a_crs(tmp_path):
    roads = street_town()[1].to_crs(32649)
    roads[["geometry"]].to_file(path := tmp_path / "a.dxf")
    with pytest.raises(InputError, match="--crs"):
        read_roads(path)
    np.testing.assert_allclose(read_roads(path, ReadOptions(crs="EPSG:32649")).length, roads.length)


def test_the_folders_of_a_kml_file_are_all_read(tmp_path):
    marks = "<Placemark><name>{}</name><Point><coordinates>6.1,50.{}</coordinates></Point></Placemark>"
    folders = "".join(
        f"<Folder><name>{kind}</name>{marks.format('Open Table', i)}</Folder>"
        for i, kind in enumerate(["cafe", "school"])
    )
    (path := tmp_path / "a.kml").write_text(f"<kml><Document>{folders}</Document></kml>")
    assert list(read_pois(path)[0]["category"]) == ["cafe", "school"]


def test_topojson_and_esri_json(tmp_path):
    shapes = [{"type": "Point", "coordinates": [6, 50], "properties": {"kind": "cafe"}}]
    objects = {"pois": {"type": "GeometryCollection", "geometries": shapes}}
    esri = {
        "geometryType": "esriGeometryPoint",
        "spatialReference": {"wkid": 4326},
        "fields": [{"name": "kind", "type": "esriFieldTypeString"}],
        "features": [{"attributes": {"kind": "cafe"}, "geometry": {"x": 6, "y": 50}}],
    }
    for document in ({"type": "Topology", "arcs": [], "objects": objects}, esri):
        (path := tmp_path / "a.json").write_text(json.dumps(document))
        assert read_table(path)[["kind", "geometry"]].to_numpy().tolist() == [["cafe", shapely.Point(6, 50)]]


@pytest.mark.parametrize("form", ["zip", "folder", "odd name", "zip of the contents"])
def test_each_role_finds_its_layer_in_a_geodatabase(shared, tmp_path, form):
    path = original = shared / "faults/town.gdb.zip"
    if form != "zip":
        shutil.unpack_archive(original, tmp_path)
        path = next(tmp_path.glob("*.gdb"))
    if form == "odd name":
        path = path.rename(tmp_path / "new!town #1")
    if form == "zip of the contents":
        path = tmp_path / shutil.make_archive(tmp_path / "flat", "zip", path)
    expected = {name: len(gpd.read_file(original, layer=name)) for name in ("pois", "roads", "zones")}
    zones, notes = read_zones(path)
    assert {
        "pois": read_pois(path)[1].rows_read,
        "roads": len(read_roads(path)),
        "zones": len(zones),
    } == expected
    assert "read the layer zones, and not pois, roads" in str(notes[0])
    assert layer_roles(path) == ("pois", "roads", "zones")


def test_one_option_names_the_layers_of_several_roles(tmp_path):
    table, roads = street_town()
    for name, frame in {"a": points(table), "b": layer(), "c": layer(), "d": roads, "e": roads[:3]}.items():
        frame.to_file(path := tmp_path / "city.gpkg", layer=name)
    options = ReadOptions(columns=(("layer", "b,c,e"),))
    assert [len(read_table(path, options, role=role)) for role in ("pois", "roads")] == [80, 3]


def test_a_geopackage_on_a_path_that_starts_with_two_slashes(tmp_path):
    if tmp_path.drive:
        pytest.skip("On Windows such a path needs a share.")
    layer().to_file(tmp_path / "a.gpkg")
    assert len(read_table(f"/{tmp_path}/a.gpkg")) == 40


def test_dropped_sidecars_take_the_role_of_their_main_file(tmp_path):
    street_town()[1].to_file(tmp_path / "a.tab", driver="MapInfo File")
    assert list(guess_roles(tmp_path.iterdir()).values()) == ["roads"] * 4


@pytest.fixture
def server():
    """A loopback server that records each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            listener.requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.requests, listener.url = [], f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield listener
        listener.shutdown()


LINKS = {
    "vrt": '<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{file}</SrcDataSource>'
    "</OGRVRTLayer></OGRVRTDataSource>",
    "wfs": "<OGRWFSDataSource><URL>{url}/wfs</URL></OGRWFSDataSource>",
    "pipeline": '{{"type": "gdal_streamed_alg", "command_line": "gdal vector pipeline ! read {file}"}}',
    "network link": "<kml><Document><NetworkLink><Link><href>{url}/a.kml</href></Link></NetworkLink>"
    "</Document></kml>",
    "entity": '<!DOCTYPE kml [<!ENTITY x SYSTEM "{url}/x">]>'
    "<kml><Placemark><name>&x;</name></Placemark></kml>",
    "view": '!Table\n!Version 100\nOpen Table "{file}" Hide\nCreate View a As Select * From other',
    "jsonp": 'loadGeoJSON({{"type": "FeatureCollection", "features": [], '
    '"crs": {{"type": "link", "properties": {{"href": "{url}/crs"}}}}}})',
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("suffix", [".vrt", ".gml", ".kml", ".gpkg", ".dxf", ".xml"])
@pytest.mark.parametrize("kind", [kind for kind in LINKS if kind != "view"])
def test_a_file_that_links_elsewhere_is_refused(tmp_path, server, kind, suffix, zipped):
    (other := tmp_path / "other.csv").write_text("word\nprivate\n")
    (path := tmp_path / f"a{suffix}").write_text(LINKS[kind].format(file=other.as_posix(), url=server.url))
    if zipped:
        with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
            archive.write(path, f"doc{suffix}")
        path = tmp_path / "a.kmz"
    with pytest.raises(InputError):
        read_pois(path)
    if kind != "pipeline":  # it is only a JSON record to us
        with pytest.raises(InputError, match=r"link to other|holds the data itself"):
            read_table(path)
    assert server.requests == []


def test_a_mapinfo_view_is_refused_and_is_not_opened_inside_a_geodatabase(tmp_path):
    layer().to_file(tmp_path / "a.tab", **WRITERS["a.tab"])
    layer()[:3].to_file(database := tmp_path / "b.gdb", driver="OpenFileGDB")
    for file in tmp_path.glob("a.*"):
        shutil.copy(file, database)
    assert len(read_table(database)) == 3
    (tmp_path / "a.tab").write_text(LINKS["view"].format(file=tmp_path / "other"))
    with pytest.raises(InputError, match="link to other"):
        read_table(tmp_path / "a.tab")


def test_the_remote_schema_of_gml_is_not_fetched(tmp_path, server):
    schema = (
        f"{server.url}/wfs?SERVICE=WFS&amp;VERSION=1.0.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a:b"
    )
    (path := tmp_path / "a.gml").write_text(
        '<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs" '
        'xmlns:gml="http://www.opengis.net/gml" '
        f'xmlns:a="urn:a" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        f'xsi:schemaLocation="urn:a {schema}">'
        "<gml:featureMember><a:b><a:kind>cafe</a:kind><a:shape><gml:Point><gml:coordinates>6,50"
        "</gml:coordinates></gml:Point></a:shape></a:b></gml:featureMember></wfs:FeatureCollection>"
    )
    assert list(read_table(path)["kind"]) == ["cafe"]
    (tmp_path / "a.xsd").write_text(f'<schema><include schemaLocation="/vsicurl/{server.url}/x"/></schema>')
    with pytest.raises(InputError, match="link to other"):
        read_table(path)
    assert server.requests == []


@pytest.mark.parametrize("address", ["{}/a.gpkg", "/vsicurl/{}/a.gpkg", "WFS:{}/wfs", "GeoJSON:{}/a.json"])
def test_addresses_and_connection_strings_are_not_opened(server, address):
    with pytest.raises(InputError, match="does not exist"):
        read_table(address.format(server.url))
    assert server.requests == []


def gml(attributes="", field=""):
    return (
        '<a:FeatureCollection xmlns:a="urn:a" xmlns:gml="http://www.opengis.net/gml" '
        f'xmlns:xlink="http://www.w3.org/1999/xlink"><gml:featureMember><a:b><a:kind>cafe</a:kind>{field}'
        f"<a:shape><gml:Point {attributes}><gml:coordinates>6,50</gml:coordinates></gml:Point></a:shape>"
        "</a:b></gml:featureMember></a:FeatureCollection>"
    )


def test_gdals_registry_is_not_used_and_its_settings_are_put_back(tmp_path, server):
    (registry := tmp_path / "registry.xml").write_text(
        '<gml_registry><namespace prefix="a" uri="urn:a">'
        f'<featureType elementName="b" schemaLocation="{server.url}/b.xsd"/></namespace></gml_registry>'
    )
    (path := tmp_path / "a.gml").write_text(gml())
    pyogrio.set_gdal_config_options({"GML_REGISTRY": str(registry)})
    try:
        assert list(read_table(path)["kind"]) == ["cafe"]
        assert server.requests == []
        assert pyogrio.get_gdal_config_option("GML_DOWNLOAD_SCHEMA") is None
        with contextlib.suppress(pyogrio.errors.DataSourceError):
            pyogrio.list_layers(path)
        assert server.requests == ["/b.xsd"]
    finally:
        pyogrio.set_gdal_config_options({"GML_REGISTRY": None})


ADDRESSES = {
    "crs.gml": gml('srsName="{url}/crs"'),
    "xlink.gml": gml(field='<a:owner xlink:href="{url}/other.gml#x"/>'),
    "style.kml": "<kml><Document><Placemark><styleUrl>/vsicurl/{url}/a.kml#x</styleUrl>"
    "<Point><coordinates>6,50</coordinates></Point></Placemark></Document></kml>",
}


@pytest.mark.parametrize("name", ADDRESSES)
def test_addresses_inside_a_file_are_not_followed(tmp_path, server, monkeypatch, name):
    monkeypatch.setenv("GML_SKIP_RESOLVE_ELEMS", "NONE")
    monkeypatch.setenv("LIBKML_EXTERNAL_STYLE", "YES")
    (path := tmp_path / name).write_text(ADDRESSES[name].format(url=server.url))
    assert list(read_table(path).geometry) == [shapely.Point(6, 50)]
    assert server.requests == []


def test_a_driver_that_is_not_known_to_be_safe_is_refused(tmp_path, monkeypatch):
    layer().to_file(path := tmp_path / "a.gpkg")
    read_table(path)
    monkeypatch.setattr(gdal, "SAFE_DRIVERS", {"GML"})
    with pytest.raises(InputError, match="cannot be read here"):
        read_table(path)
