import gzip
import json
import select
import socket
import sqlite3
import zipfile
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from tests.io.samples import assert_same, clean, points, street_town
from urbanzones import limits
from urbanzones.errors import InputError
from urbanzones.io.columns import numbers, text
from urbanzones.io.formats import parquet
from urbanzones.io.formats.notes import notes_of
from urbanzones.io.formats.tables import read_table
from urbanzones.io.loading import load_city
from urbanzones.io.options import ReadOptions
from urbanzones.io.pois.reading import read_pois
from urbanzones.io.roads import read_roads

CSV = clean().to_csv(index=False)
TEXTS = {
    "tabs": CSV.replace(",", "\t"),
    "bars": CSV.replace(",", "|"),
    "decimal commas": clean().to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": clean().to_csv(index=False, decimal=","),
    "title": "兴趣点一览\n\n" + CSV,
    "padded title": "POIs, as crawled,,,\nExported,2024-05-01,,,\n,,,,\n" + CSV,
    "title over semicolons": "POIs, 2024\n" + clean().to_csv(index=False, sep=";", decimal=","),
    "wide note": "Source,AMap,Crawled,May\n" + CSV,
    "separator line": "sep=;\n" + CSV.replace(",", ";"),
    "index column": clean().to_csv(),
    "spaces": CSV.replace(",", " , "),
    "spaces before quotes": "\n".join(", ".join(f'"{c}"' for c in row.split(",")) for row in CSV.split()),
    "trailing separators": CSV.replace("\n", ",\n").replace(",\n", "\n", 1),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "joined files": clean()[:20].to_csv(index=False) + "\n" + clean()[20:].to_csv(index=False),
    "NUL": CSV.replace("0号", "0号\0"),
    "short rows": clean().assign(note=[None, "x", "y", "z"] * 10).to_csv(index=False).replace(",\n", "\n"),
}


@pytest.mark.parametrize("layout", TEXTS)
def test_delimited_text_as_people_save_it(tmp_path, layout):
    (path := tmp_path / "pois.csv").write_bytes(TEXTS[layout].encode())
    pois, inspection = read_pois(path)
    assert_same(pois)
    assert inspection.rows_read == 40


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8-sig", "居住 商业 工业"),
        ("utf-16", "居住 商业 工业"),
        ("gbk", "居住 商业 工业"),
        ("big5", "餐廳 購物中心 醫院 學校 銀行"),
        ("cp932", "レストラン 病院 学校 銀行"),
        ("cp1251", "Ресторан Больница Школа Магазин"),
        ("cp1252", "Bäckerei Café Grünfläche Straßenbahn"),
    ],
)
def test_encodings(tmp_path, encoding, names):
    table = pd.DataFrame({"zone_id": range(20), "label": np.resize(names.split(), 20)})
    table.to_csv(path := tmp_path / "labels.csv", index=False, encoding=encoding)
    assert list(read_table(path)["label"]) == list(table["label"])


def test_chinese_far_below_an_ascii_start(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        ("id,name\n" + "1,shop\n" * 50_000 + "2,购物中心\n" * 9).encode("utf-8")
    )
    assert read_table(path)["name"].iloc[-1] == "购物中心"


def test_a_given_encoding_is_always_used(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(CSV.encode("gbk"))
    assert_same(read_pois(path, options=ReadOptions(encoding="gb18030"))[0])
    (note,) = notes_of(read_table(path, ReadOptions(encoding="utf-8")))
    assert note.values["count"] == CSV.encode("gbk").decode(errors="replace").count("\ufffd")
    with pytest.raises(InputError, match="--encoding"):
        read_table(path, ReadOptions(encoding="no-such"))


def test_a_long_row_is_counted_in_pois_and_refused_elsewhere(tmp_path):
    (path := tmp_path / "a.csv").write_text(CSV + "A,B,购物服务,商场,108.95,34.25\n", "utf-8")
    assert read_pois(path)[1].to_dict()["dropped"] == {"more cells than the header": 1}
    with pytest.raises(InputError, match=r"row 41 .* more cells"):
        read_table(path)


@pytest.mark.parametrize("closed", [True, False])
def test_a_quote_that_is_not_closed_is_refused(tmp_path, closed):
    lines = CSV.splitlines()
    lines[5], lines[9] = '"' + lines[5], lines[9].replace("号", '号"' if closed else "号")
    (path := tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
    with pytest.raises(InputError, match="quote"):
        read_pois(path)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "1,234"], [1.5, 2, 1.234]),
        (["1,234", "987", "1,234,567"], [1234, 987, 1234567]),
        (["1.234,5", "2.000", "0,5"], [1234.5, 2000, 0.5]),
        (["1,234.5", "−3", "１２", "1 000", "1e3", "x"], [1234.5, -3, 12, 1000, 1000, np.nan]),
    ],
)
def test_numbers(cells, expected):
    np.testing.assert_array_equal(numbers(pd.Series(cells)), expected)


def test_numbers_that_read_both_ways_are_refused():
    with pytest.raises(InputError, match="decimal comma"):
        numbers(pd.Series(["1,234", "2,500"]))


def test_old_xls_split_over_sheets(tmp_path):
    book = xlwt.Workbook()
    book.add_sheet("说明").write(0, 0, "示例数据")
    for title, part in (("a", clean()[:25]), ("b", clean()[25:])):
        sheet = book.add_sheet(title)
        for i, row in enumerate([part.columns, *part.to_numpy()]):
            for j, cell in enumerate(row):
                sheet.write(i + 2, j + 1, cell)
    book.save(path := tmp_path / "pois.xls")
    assert_same(read_pois(path)[0])


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg", "a.shp", "a.fgb", "a.shp.zip"])
def test_vector_formats(tmp_path, name):
    points(clean()).to_crs(32649).to_file(
        tmp_path / name, **({"SPATIAL_INDEX": False} if "fgb" in name else {})
    )
    assert_same(read_pois(tmp_path / name)[0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("encoding", "lost"), [("utf-8", ".cpg .prj"), ("gbk", ".cpg"), ("utf-8", ""), ("gbk", "")]
)
def test_shapefiles_with_cut_field_names(tmp_path, encoding, lost):
    layer = points(clean()).rename(columns={"group": "大类", "category": "小类"}).assign(abcdefghij="x")
    layer.to_file(tmp_path / "a.shp", encoding=encoding)
    dbf = tmp_path / "a.dbf"
    dbf.write_bytes(
        dbf.read_bytes().replace(b"abcdefghij", b"" + "a行政区名称".encode(encoding)[:9].ljust(10, b"\xe5"))
    )
    for suffix in lost.split():
        dbf.with_suffix(suffix).unlink()
    pois, _ = read_pois(sorted(tmp_path.iterdir()))
    assert_same(pois)
    assert list(pois["name"]) == list(clean()["name"])


def test_each_role_finds_its_layer_in_a_geopackage(tmp_path):
    table, roads = street_town()
    points(table).to_file(path := tmp_path / "city.gpkg", layer="one")
    roads.to_file(path, layer="two")
    city = load_city(pois=path, roads=path)
    assert (len(city.pois), len(city.roads)) == (300, 25)
    points(clean()).to_file(path, layer="three")
    with pytest.raises(InputError, match="layer=NAME"):
        read_pois(path)
    assert_same(read_pois(path, options=ReadOptions(columns=(("layer", "three"),)))[0])


def test_gzip_and_json_records(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CSV.encode()))
    assert_same(read_pois(tmp_path / "a.csv.gz")[0])
    rows = [{"tag": f"{g};{c}", "location": {"lat": y, "lng": x}} for _, g, c, x, y in clean().to_numpy()]
    (tmp_path / "a.json").write_text(json.dumps({"status": 0, "results": rows}))
    assert_same(read_pois(tmp_path / "a.json")[0])


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".fgb"])
def test_a_file_cannot_point_the_reader_at_another(tmp_path, suffix):
    points(clean()).to_file(other := tmp_path / "other.gpkg")
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    (path := tmp_path / f"a{suffix}").write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    with pytest.raises(InputError):
        read_table(path)


@pytest.mark.parametrize("name", ["other.gpkg#1.gpkg", "new!other.gpkg", "100% (1);?.gpkg"])
def test_a_name_that_reads_like_a_url_opens_its_own_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    points(clean()).to_file("other.gpkg")
    (tmp_path / "other.gpkg").rename(name)
    points(clean(3)).to_file("other.gpkg")
    assert len(read_table(tmp_path / name)) == 40


def test_a_merged_cell_fills_each_of_its_rows(tmp_path):
    table = clean().sort_values("group")
    table.set_index(["group", "name"]).to_excel(tmp_path / "a.xlsx", startrow=2, startcol=1)
    assert_same(read_pois(tmp_path / "a.xlsx")[0], table)


@pytest.mark.parametrize("layout", ["covering", "plain", "columns"])
def test_large_parquet_is_read_by_the_study_area(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(parquet, "LARGE", 10)
    table = pd.concat([clean(), clean().assign(lon=116.4)], ignore_index=True)
    path = tmp_path / "a.parquet"
    if layout == "columns":
        table.to_parquet(path)
    else:
        points(table).to_parquet(path, write_covering_bbox=layout == "covering")
    area = gpd.GeoSeries([shapely.box(108.9, 34.2, 109, 34.3)], crs=4326)
    assert len(read_table(path, area=area)) == 40
    pois, inspection = read_pois(path, area=area)
    assert_same(pois)
    assert (inspection.rows_read, inspection.to_dict()["dropped"]) == (80, {"outside the study area": 40})


@pytest.mark.parametrize(
    ("module", "limit", "name"),
    [
        (limits, "MAX_FILE_BYTES", "a.csv"),
        (limits, "MAX_UNPACKED_BYTES", "a.zip"),
        (limits, "MAX_UNPACKED_BYTES", "a.csv.gz"),
        (limits, "MAX_UNPACKED_BYTES", "a.xlsx"),
        (limits, "MAX_ROWS", "a.csv"),
        (limits, "MAX_ROWS", "a.parquet"),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, name):
    path = tmp_path / name
    {".xlsx": clean().to_excel, ".parquet": clean().to_parquet}.get(path.suffix, clean().to_csv)(path)
    if name == "a.zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("a.csv", CSV)
    monkeypatch.setattr(module, limit, 30)
    with pytest.raises(InputError, match="past the limit of 30"):
        read_table(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"\n\n", "no rows"),
        ("a.csv", b"category,lon,lat", "no rows"),
        ("a.xlsx", b"PK\x03\x04cut", "cut short"),
        ("a.parquet", b"PAR1", "cut short"),
        ("a.docx", b"x", "Give CSV"),
        ("a.shp", b"\x00\x00\x27\x0a", r"lacks its \.dbf"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_table(tmp_path / name)


def result_or_refusal(path):
    for read in (lambda: load_city(pois=path).pois, lambda: read_roads(path), lambda: read_table(path)):
        try:
            assert len(read())
        except InputError as error:
            assert len(str(error).splitlines()) <= 2


HEADERS = st.sampled_from(
    ["lon", "lat", "x", "y", "location", "category", "group", "typecode", "id", "name", ""]
)
CELLS = st.one_of(
    st.floats().map(str),
    st.floats(-90, 90).map(str),
    st.sampled_from(
        ["", "a;b", ";", "|", "050101", "108.9,34.2", "POINT (1 2)", "LINESTRING (1 2, 1 3)", "[]"]
    ),
    st.text(max_size=4),
)


@given(
    st.lists(HEADERS, max_size=3),
    st.lists(st.lists(CELLS, min_size=6, max_size=6), max_size=6),
    st.booleans(),
)
def test_any_cells_end_in_a_result_or_a_refusal(tmp_path, headers, rows, in_memory):
    table = pd.DataFrame(rows, columns=[*headers, "category", "lon", "lat", "a", "b", "c"][:6])
    table.to_csv(path := tmp_path / "a.csv", index=False, escapechar="\\")
    result_or_refusal(table if in_memory else path)


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from([".csv", ".xlsx", ".parquet", ".geojson", ".gpkg"]),
    st.floats(0, 1),
    st.binary(max_size=8),
    st.booleans(),
)
def test_damaged_files_end_in_a_result_or_a_refusal(tmp_path, suffix, where, junk, cut):
    if not (whole := tmp_path / f"whole{suffix}").exists():
        writers = {".csv": clean().to_csv, ".xlsx": clean().to_excel, ".parquet": points(clean()).to_parquet}
        writers.get(suffix, points(clean()).to_file)(whole)
    data = whole.read_bytes()
    at = int(where * len(data))
    (path := tmp_path / f"a{suffix}").write_bytes(data[:at] + junk + (b"" if cut else data[at + len(junk) :]))
    result_or_refusal(path)


@pytest.mark.parametrize("first", [True, False])
def test_a_little_gbk_among_much_ascii_is_found(tmp_path, first):
    plain, chinese = "108.9,34.2,cafe\n" * 30_000, "经度,纬度,类型\n"
    content = chinese + plain if first else "x,y,kind\n" + plain + chinese
    (path := tmp_path / "pois.csv").write_bytes(content.encode("gbk"))
    table = read_table(path)
    assert "类型" in (table.columns[-1], table.iloc[-1, -1])


@pytest.mark.parametrize("layer", ["linked", "seen"])
def test_a_geopackage_cannot_read_another_file(tmp_path, layer):
    (tmp_path / "private.csv").write_text("word\nsecret\n")
    points(clean()).to_file(tmp_path / "upload.gpkg")
    link = f"CREATE VIRTUAL TABLE linked USING VirtualText('{tmp_path / 'private.csv'}', 'UTF-8')"
    with closing(sqlite3.connect(tmp_path / "upload.gpkg")) as database, database:
        database.execute("CREATE VIEW seen AS SELECT * FROM linked")
        database.execute(
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES (?, 'attributes')", [layer]
        )
        database.execute("PRAGMA writable_schema = ON")
        database.execute("INSERT INTO sqlite_master VALUES ('table', 'linked', 'linked', 0, ?)", [link])
    with pytest.raises(InputError, match=r"virtual tables \(linked\)"):
        read_table(tmp_path / "upload.gpkg", ReadOptions(columns=(("layer", layer),)))


def test_a_misspelt_role_is_refused():
    with pytest.raises(InputError, match=r"role 'catgory' is not known"):
        ReadOptions(columns=(("catgory", "type"),))


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    clean().to_csv(tmp_path / "pois.csv")
    assert len(read_table("~/pois.csv")) == len(clean())


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "cell", ["a;b;c;d", "1,5", "a|b|c", "POLYGON ((0 0, 1 0, 1 1, 0 0))", 'Bar 0, "Joe"']
)
def test_other_separators_inside_the_cells_stay_text(tmp_path, separator, cell):
    table = pd.DataFrame({"id": list("12345"), "value": cell})
    table.to_csv(path := tmp_path / "a.csv", index=False, sep=separator)
    assert read_table(path).to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("layout", ["collection", "list", "lines"])
def test_geojson_keeps_text_and_reads_quoted_coordinates(tmp_path, layout):
    rows = [("007", [], "2024-03-04T08:00:00+08:00"), ("010", "购物", "2024-03-05T08:00:00+08:00")]
    features = [
        {
            "type": "Feature",
            "id": 7,
            "properties": {"code": code, "kind": kind, "time": time},
            "geometry": {"type": "Point", "coordinates": ["108.9", "34.2"]},
        }
        for code, kind, time in rows
    ]
    documents = {"collection": [{"type": "FeatureCollection", "features": features}], "list": [features]}
    (path := tmp_path / "a.json").write_text("\n".join(map(json.dumps, documents.get(layout, features))))
    table = read_table(path)
    assert table[["id", "code", "time"]].to_numpy().tolist() == [[7, code, time] for code, _, time in rows]
    assert text(table["kind"]).dropna().tolist() == ["购物"]
    assert list(table.geometry) == [shapely.Point(108.9, 34.2)] * 2


def test_geojson_cannot_make_the_reader_fetch_a_linked_crs(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        link = {"type": "link", "properties": {"href": f"http://127.0.0.1:{server.getsockname()[1]}/crs"}}
        shape = {"type": "Point", "coordinates": [108.9, 34.2], "CRS": link}
        features = [{"type": "Feature", "properties": {"a": 1}, "geometry": shape, "crs": link}]
        document = {"type": "FeatureCollection", "crs": link, "features": features}
        (path := tmp_path / "a.geojson").write_text(json.dumps(document))
        assert list(read_table(path).geometry) == [shapely.Point(108.9, 34.2)]
        assert not select.select([server], [], [], 0)[0]
