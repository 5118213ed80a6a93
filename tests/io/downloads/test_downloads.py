"""Places and samples, against a server on this machine that plays Nominatim, Overpass and the file host."""

import hashlib
import json
import socket
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
import shapely

from urbanzones import InputError
from urbanzones.errors import Cancelled
from urbanzones.io.downloads import fetching, place
from urbanzones.io.downloads.fetching import PAUSE
from urbanzones.io.downloads.place import download_place
from urbanzones.io.downloads.samples import SAMPLES, fetch_sample
from urbanzones.progress import Monitor

VARIABLES = [f"URBANZONES_{service}_URL" for service in ("NOMINATIM", "OVERPASS", "SAMPLES")]
HANG, BUSY = "hang", (429, b"", {"Retry-After": "0"})
NODES = """
  <node id="1" lat="50.770" lon="6.080"><tag k="amenity" v="cafe"/></node>
  <node id="2" lat="50.772" lon="6.084"><tag k="shop" v="bakery"/></node>
  <node id="3" lat="50.774" lon="6.080"><tag k="amenity" v="bench"/></node>
  <node id="4" lat="50.782" lon="6.080"><tag k="amenity" v="school"/></node>
  <way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/></way>
  <way id="2"><nd ref="1"/><nd ref="2"/><nd ref="3"/><nd ref="1"/><tag k="landuse" v="retail"/></way>
"""


def overpass(body):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<osm version="0.6" generator="Overpass API">
<note>The data included in this document is from www.openstreetmap.org.</note>
<meta osm_base="2024-03-04T00:00:00Z"/>
{body}
</osm>
""".encode()


def nominatim(shape):
    west, south, east, north = map(str, shape.bounds)
    match = {
        "display_name": "Aachen, Germany", "importance": 0.7, "lat": south, "lon": west,
        "boundingbox": [south, north, west, east], "geojson": shape.__geo_interface__,
    }  # fmt: skip
    return json.dumps([match]).encode()


TOWN = nominatim(shapely.box(6.07, 50.76, 6.09, 50.78))


@pytest.fixture
def service(monkeypatch, tmp_path):
    """`replies[name]` are given in turn, the last one for ever. `seen[name]` are the requests."""
    replies = {"search": [TOWN], "interpreter": [overpass(NODES)], "tiny.osm.pbf": [b"an extract"]}
    seen, hanging, finished = defaultdict(list), threading.Event(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            name = url.path.rpartition("/")[2]
            seen[name].append(SimpleNamespace(query=parse_qs(url.query), headers=self.headers))
            reply = replies[name].pop(0) if len(replies[name]) > 1 else replies[name][0]
            if reply == HANG:
                hanging.set()
                finished.wait()
                return
            status, body, headers = (200, reply, {}) if isinstance(reply, bytes) else reply
            self.send_response(status)
            for header in {"Content-Length": len(body), **headers}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for variable in VARIABLES:
        monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("URBANZONES_HOME", str(tmp_path))
    monkeypatch.setattr(place, "SEARCH_DELAY", 0)
    monkeypatch.setattr(fetching, "PAUSE", 0)
    monkeypatch.setitem(SAMPLES, "tiny", ("tiny.osm.pbf", hashlib.sha256(b"an extract").hexdigest()))
    yield SimpleNamespace(replies=replies, seen=seen, hanging=hanging)
    finished.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def go_offline(service, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        def go_offline(variables=VARIABLES):
            for variable in variables:
                monkeypatch.setenv(variable, f"http://127.0.0.1:{closed.getsockname()[1]}")

        yield go_offline


def test_a_place_becomes_a_city_within_its_boundary(service):
    city = download_place("Aachen")
    assert (city.name, str(city.notes[0])) == ("Aachen", "Found Aachen, Germany.")
    assert sorted(city.pois["category"]) == ["amenity=cafe", "shop=bakery"]
    assert city.roads["road_class"].tolist() == ["primary"]
    assert city.reference["label"].tolist() == ["commercial"]
    assert "OpenStreetMap" in city.credit


def test_requests_follow_the_usage_rules_and_names_stay_text(service):
    name = 'Aachen"];out;&limit=9'
    download_place(name)
    download_place(name)
    (search,), (query,) = service.seen["search"], service.seen["interpreter"]
    assert (search.query["q"], search.query["limit"]) == ([name], ["1"])
    assert "Aachen" not in query.query["data"][0]
    assert "[bbox:50.75" in query.query["data"][0]
    assert all(request.headers["User-Agent"].startswith("urbanzones") for request in (search, query))


def test_a_place_works_offline_once_it_is_downloaded(service, monkeypatch):
    download_place("Aachen")
    service.replies.update(search=[(500, b"", {})], interpreter=[(500, b"", {})])
    assert len(download_place("Aachen").pois) == 2


@pytest.mark.parametrize(
    ("asked", "pause"), [({}, 30), ({"Retry-After": "2"}, 30), ({"Retry-After": "45"}, 45)]
)
def test_the_pause_after_a_429_is_at_least_30_seconds_and_can_be_cancelled(
    service, monkeypatch, asked, pause
):
    monkeypatch.setattr(fetching, "PAUSE", PAUSE)
    service.replies["interpreter"] = [(429, b"", asked)]
    pauses = set()

    def listen(step):
        if step.title.startswith("Waiting"):
            pauses.add(step.total)
            monitor.cancel()

    with Monitor(listen) as monitor, pytest.raises(Cancelled):
        download_place("Aachen")
    assert (pauses, len(service.seen["interpreter"])) == ({pause}, 1)


def test_a_place_that_is_a_point_gets_the_area_around_it(service):
    service.replies["search"] = [nominatim(shapely.Point(6.08, 50.77))]
    city = download_place("Aachen")
    assert city.boundary.area == pytest.approx(28.3e6, rel=0.01)
    assert "3 km around it" in str(city.notes[0])


def test_a_country_is_refused_before_any_download(service):
    service.replies["search"] = [nominatim(shapely.box(6, 47, 15, 55))]
    with pytest.raises(InputError, match="past the limit"):
        download_place("Germany")
    assert not service.seen["interpreter"]


@pytest.mark.parametrize("name", ["search", "interpreter"])
def test_a_busy_service_is_tried_again(service, name):
    service.replies[name][:0] = [BUSY, (504, b"", {})]
    assert len(download_place("Aachen").pois) == 2


@pytest.mark.parametrize(
    ("name", "reply", "cause", "requests"),
    [
        ("search", BUSY, "too busy", 3),
        ("search", (429, b"", {"Retry-After": "3600"}), "too busy", 1),
        ("search", (403, b"blocked", {}), "HTTP 403", 1),
        ("search", b"[]", "knows no place", 1),
        ("search", b"", "unreadable reply", 1),
        ("search", b"<html>Log in to the Wi-Fi</html>", "unreadable reply", 1),
        ("search", HANG, "did not answer in time", 1),
        ("interpreter", BUSY, "too busy", 3),
        ("interpreter", HANG, "did not answer in time", 1),
        ("interpreter", b"", "incomplete", 1),
        ("interpreter", overpass(NODES)[:-40], "incomplete", 1),
        ("interpreter", overpass(""), "no data", 1),
        (
            "interpreter",
            overpass(NODES + "<remark> runtime error: Query timed out </remark>"),
            "timed out",
            1,
        ),
    ],
    ids=range(13),
)
def test_a_failure_is_explained_and_not_cached(service, monkeypatch, name, reply, cause, requests):
    good, service.replies[name] = service.replies[name], [reply]
    with monkeypatch.context() as impatient, pytest.raises(InputError, match=cause):
        if reply == HANG:
            impatient.setattr(fetching, "READ_SECONDS", 1)
            impatient.setattr("urbanzones.io.downloads.place.QUERY_SECONDS", 0)
        download_place("Aachen")
    assert len(service.seen[name]) == requests
    service.replies[name] = good
    assert len(download_place("Aachen").pois) == 2


def test_waiting_for_an_answer_can_be_cancelled(service):
    service.replies["interpreter"] = [HANG]
    with Monitor() as monitor, pytest.raises(Cancelled):
        threading.Thread(target=lambda: service.hanging.wait() and monitor.cancel(), daemon=True).start()
        download_place("Aachen")


@pytest.mark.parametrize("variable", VARIABLES[:2])
def test_offline_says_what_to_do(go_offline, variable):
    go_offline([variable])
    with pytest.raises(InputError, match=f"Check the connection.*OSM extract.*{variable}"):
        download_place("Aachen")


def test_a_sample_is_fetched_once_with_progress_and_then_works_offline(go_offline):
    heard = []
    with Monitor(lambda step: heard.append((step.done, step.total))):
        path = fetch_sample("tiny")
    assert path.read_bytes() == b"an extract"
    assert heard[-1] == (10, 10)
    go_offline()
    assert fetch_sample("tiny") == path
    path.write_bytes(b"damaged")
    with pytest.raises(InputError, match="simulated city"):
        fetch_sample("tiny")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"another file", "checksum"),
        ((404, b"", {}), "404"),
        ((200, b"an", {"Content-Length": 10}), "connection"),
    ],
)
def test_a_bad_sample_is_not_kept(service, tmp_path, reply, cause):
    service.replies["tiny.osm.pbf"] = [reply]
    with pytest.raises(InputError, match=cause):
        fetch_sample("tiny")
    assert not list((tmp_path / "downloads").iterdir())


@pytest.mark.parametrize("name", SAMPLES)
def test_checksums_are_those_of_the_real_extracts(shared, name):
    extract = shared / "cities" / name / f"{name}.osm.pbf"
    assert hashlib.sha256(extract.read_bytes()).hexdigest() == SAMPLES[name][1]
