import io
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import shapely
from bokeh.document import Document
from bokeh.models import TileRenderer
from PIL import Image
from playwright.sync_api import expect

from urbanzones_dashboard import MapView
from urbanzones_dashboard.map.basemap import CUSTOM, OWN, Basemap

KEY = "secret-1234"
HALF_WORLD = 20_037_508.34
TILE_COLOUR = (0, 255, 255)


class TileServer(BaseHTTPRequestHandler):
    """Serves tiles for the right key, and refuses any other."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Referer"]))
        self.send_response(200 if self.path.endswith(KEY) else 403)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        if self.path.endswith(KEY):
            Image.new("RGB", (256, 256), TILE_COLOUR).save(self.wfile, "png")

    def log_message(self, *arguments):
        pass


class BusyServer(ThreadingHTTPServer):
    request_queue_size = 128  # A map asks for dozens of tiles at once.


@pytest.fixture
def tile_server():
    """Ask for it before `app`, so that it outlives the page that is still loading its tiles."""
    with BusyServer(("127.0.0.1", 0), TileServer) as server:
        server.requests, server.address = [], f"http://localhost:{server.server_port}/{{z}}/{{x}}/{{y}}?key="
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def wait_for_tiles(app):
    """Wait until the map's top left corner, which lies outside the town, has the tiles' colour."""
    app.page.wait_for_function(
        """(colour) => Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name("map")).canvas.primary.ctx
            .getImageData(4, 4, 1, 1).data.slice(0, 3).join() === colour.join()""",
        arg=list(TILE_COLOUR),
    )


def test_tiles_are_drawn_and_credited_and_a_failure_is_explained(tile_server, app):
    notice, credit = app.page.locator(".tile-notice"), app.page.locator(".credit")
    app.choose("Basemap", CUSTOM)
    expect(notice).to_contain_text("Type an http(s) address")
    app.enter("Tile address", tile_server.address + "wrong")
    expect(notice).to_contain_text("tiles did not load")
    app.enter("Tile address", tile_server.address + KEY)
    wait_for_tiles(app)
    expect(notice).to_have_count(0)
    expect(credit).to_contain_text(f"Tiles from localhost:{tile_server.server_port}")
    app.enter("Credit", "<b>Our institute</b>")
    expect(credit).to_contain_text("<b>Our institute</b>")

    covered = []
    for path, referer in tile_server.requests:
        assert referer  # OpenStreetMap's policy requires one.
        zoom, column, row = map(int, re.findall(r"/(\d+)", path))
        size = 2 * HALF_WORLD / 2**zoom
        west, north = column * size - HALF_WORLD, HALF_WORLD - row * size
        covered.append(shapely.box(west, north - size, west + size, north).buffer(1))
    assert shapely.union_all(covered).contains(shapely.box(*app.extent()))

    app.choose("Basemap", OWN)
    expect(credit).not_to_contain_text("institute")
    assert app.evaluate("return model('streets').data.xs.length") == 1
    app.errors[:] = [error for error in app.errors if "403" not in error]


def test_a_key_is_not_saved_or_shown_to_other_visitors(tile_server, app, server, visit):
    app.choose("Basemap", CUSTOM)
    app.enter("Tile address", tile_server.address + KEY)
    wait_for_tiles(app)
    app.set("Clusters (K)", 4)
    other = visit(server.url)
    expect(other.page.get_by_label("Clusters (K)")).to_have_value("4")
    other.choose("Basemap", CUSTOM)
    expect(other.page.get_by_label("Tile address")).to_have_value("")
    contents = [server.log.encode()]
    for file in filter(lambda path: path.is_file(), server.home.rglob("*")):
        contents.append(content := file.read_bytes())
        if zipfile.is_zipfile(file):
            archive = zipfile.ZipFile(io.BytesIO(content))
            contents += map(archive.read, archive.namelist())
    assert not any(KEY.encode() in content for content in contents)


def test_each_provider_gets_its_own_key_alone():
    basemap = Basemap(source="Esri satellite")
    assert (basemap.tiles.urls, "Esri API key" in basemap.tiles.notice) == ((), True)
    basemap.esri_key = " a&b=c "
    assert parse_qsl(urlsplit(basemap.tiles.urls[0]).query) == [("token", "a&b=c")]
    assert ("Powered by Esri", "https://www.esri.com") in basemap.tiles.credits
    basemap.source = "Tianditu streets"
    assert basemap.tiles.urls == ()
    basemap.tianditu_key = KEY
    queries = [dict(parse_qsl(urlsplit(url).query)) for url in basemap.tiles.urls]
    assert [(query["LAYER"], query["tk"]) for query in queries] == [("vec", KEY), ("cva", KEY)]
    basemap.source = "OpenStreetMap"
    assert basemap.tiles.urls == ("https://tile.openstreetmap.org/{Z}/{X}/{Y}.png",)


@pytest.mark.parametrize(
    "address", ["", "example.org/{z}/{x}/{y}", "https://example.org/{z}/{x}", "https://{s}.a.org/{z}/{x}/{y}"]
)
def test_an_incomplete_address_gives_a_notice_and_no_tiles(address):
    tiles = Basemap(source=CUSTOM, address=address).tiles
    assert tiles.notice
    assert tiles.urls == ()


def test_the_figure_shows_the_chosen_providers_layers_alone(town_study):
    view, document = MapView(town_study.variant()), Document()
    document.add_root(view.__panel__().get_root(document))
    view.basemap.param.update(esri_key=KEY, tianditu_key=KEY)
    for source in ("OpenStreetMap", "Tianditu streets", "Tianditu satellite", "Esri satellite", OWN):
        view.basemap.source = source
        renderers, tiles = document.get_model_by_name("map").renderers, view.basemap.tiles
        shown = [
            layer.tile_source for layer in renderers if isinstance(layer, TileRenderer) and layer.visible
        ]
        assert [(layer.url, layer.max_zoom, layer.attribution) for layer in shown] == [
            (url, tiles.max_zoom, "") for url in tiles.urls
        ]
