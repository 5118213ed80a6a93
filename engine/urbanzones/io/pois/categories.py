"""Reading a POI's coarse group and fine category, in the layout of each provider."""

import re
import unicodedata
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from urbanzones.io.columns import find_column, is_numeric, no_column, sample, spelling_key, text, words
from urbanzones.io.formats.nested import with_other_tags
from urbanzones.io.options import ReadOptions
from urbanzones.io.osm.tags import POI_KEYS, poi_category
from urbanzones.messages import Message

FINE = (
    "小类", "小類", "三级分类", "三级类别", "三级", "细类", "子类",
    "small_type", "sub_type", "sub_category", "fine_category", "level3", "type3", "category3", "cat3",
    "class3", "sub_class", "minor_category", "third_type", "third_category",
    "类别3", "类型3", "分类3", "xiaolei",
)  # fmt: skip
MIDDLE = (
    "中类", "中類", "二级分类", "二级类别", "二级",
    "mid_type", "middle_type", "mid_category", "level2", "type2", "category2", "cat2", "class2", "second_tag",
    "second_type", "second_category", "类别2", "类型2", "分类2", "zhonglei",
)  # fmt: skip
COARSE = (
    "group", "大类", "大類", "一级分类", "一级类别", "一级",
    "big_type", "base_type", "main_type", "main_category", "top_category", "big_category", "major_category",
    "level1", "type1", "category1", "cat1", "class1", "first_tag", "first_type", "first_category",
    "类别1", "类型1", "分类1", "dalei",
)  # fmt: skip
ANY_LEVEL = (
    "taxonomy.hierarchy", "categories.primary", "categories.main", "fsq_category_labels", "detail_info.tag",
    "category", "categories", "category_name", "poi_type", "type", "types", "fclass", "tag", "std_tag",
    "classified_poi_tag", "类别", "类型", "分类", "類別", "類型", "行业", "标签", "class", "kind",
)  # fmt: skip
CODES = ("typecode", "new_type", "类型编码", "分类编码", "类别编码", "类型代码", "分类代码", "类别代码")
NOT_CATEGORIES = r"(?i)(osm|geom\w*|element|coord\w*|biz|object)[ _.]?type|坐标"
CODED = r"(\b(ids?|code)|代码|编码|编号)$"

AMAP_GROUPS = {
    "01": "汽车服务", "02": "汽车销售", "03": "汽车维修", "04": "摩托车服务", "05": "餐饮服务",
    "06": "购物服务", "07": "生活服务", "08": "体育休闲服务", "09": "医疗保健服务", "10": "住宿服务",
    "11": "风景名胜", "12": "商务住宅", "13": "政府机构及社会团体", "14": "科教文化服务",
    "15": "交通设施服务", "16": "金融保险服务", "17": "公司企业", "18": "道路附属设施",
    "19": "地名地址信息", "20": "公共设施", "22": "事件活动", "97": "室内设施", "98": "虚拟数据",
    "99": "通行设施",
}  # fmt: skip
# The hundreds of the `code` in Geofabrik's POI layers.
GEOFABRIK_GROUPS = {
    "20": "public", "21": "health", "22": "leisure", "23": "catering", "24": "accommodation",
    "25": "shopping", "26": "money", "27": "tourism", "29": "miscellaneous",
}  # fmt: skip
AMAP_CODE = r"\d{5,6}(\|.*)?"
LEVELS = r"\s*[;；>:：]\s*"  # what separates the levels of a hierarchy in one cell
FROM_TAGS = Message("OpenStreetMap tags")


@dataclass(frozen=True)
class Categories:
    """Each row's group and category, both missing where it has neither, and where they came from."""

    group: pd.Series
    category: pd.Series
    columns: dict[str, str]
    why: Message


def find_categories(table: pd.DataFrame, options: ReadOptions, *, fallback: str = "") -> Categories:
    """Read the categories. `fallback` is the category of a table that has no such column."""
    table = with_other_tags(table, POI_KEYS)
    fine, coarse = _category_columns(table, options)
    tags = [key for key in POI_KEYS if key in table and table[key].notna().any()]
    tagged = tags and (fine is None or table[tags].notna().any(axis=1).mean() > 0.5)
    if tagged and not options.column("category") and fine not in ("category", "fclass"):
        return _from_tags(table, tags)
    if fine is None:
        if not fallback:
            raise no_column(table, "category")
        named = pd.Series(fallback, index=table.index, dtype="str")
        return Categories(named, named, {}, Message("each file's name, as there is no category column"))

    # The work is done once for each distinct pair of cells.
    used = list(dict.fromkeys([fine, coarse or fine]))
    rows = table.groupby(used, dropna=False, sort=False, observed=True).ngroup().to_numpy()
    distinct = table[used].iloc[np.unique(rows, return_index=True)[1]].reset_index(drop=True)
    group, category, why = _levels(text(distinct[fine]), fine)
    if coarse:
        given = _first(text(distinct[coarse]))
        if fine == "fclass" and coarse == "code":
            given = given.str[:2].map(GEOFABRIK_GROUPS)
        group = given.where(given.notna(), group).astype("str")
    category = category.fillna(group)
    # A row that lacks only its group takes that of its category, if the category has just one.
    known = pd.DataFrame({"group": group, "category": category}).dropna().drop_duplicates()
    known = known.drop_duplicates("category", keep=False).set_index("category")["group"]
    group = group.fillna(category.map(known).astype("str")).fillna(category)
    group, category = _spread(group, rows), _spread(category, rows)
    if fine != coarse and (middle := find_column(table, "middle", MIDDLE, exclude=used)):
        category = text(table[middle]).where(text(table[fine]).isna()).fillna(category)
        group = group.fillna(category)
    return Categories(group, category, _roles(fine, coarse), why)


def _roles(fine: str, coarse: str | None) -> dict[str, str]:
    return {"category": fine, "group": coarse or fine}


def _spread(values: pd.Series, rows: np.ndarray) -> pd.Series:
    return values.take(rows).reset_index(drop=True)


def given_categories(table: pd.DataFrame) -> Categories:
    """Take the `category` and `group` of a frame in memory as they are."""
    coarse = "group" if "group" in table else None
    category, group = (table[name] for name in ("category", coarse or "category"))
    if category.hasnans or group.hasnans:
        category, group = category.astype(object), group.astype(object)
        category, group = category.fillna(group), group.fillna(category)
    return Categories(group, category, _roles("category", coarse), Message("as given"))


def one_spelling(names: pd.Series) -> pd.Series:
    """Give names such as "KTV", "ktv" and "ＫＴＶ" the most common of their spellings."""
    counts = names.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    spelling = {}
    for name in counts.index:
        spelling[name] = usual.setdefault(spelling_key(name), unicodedata.normalize("NFC", name))
    respelled = pd.Categorical(names.cat.categories.map(spelling))
    return pd.Series(respelled.take(names.cat.codes), index=names.index)


def qualified(group: pd.Series, category: pd.Series) -> pd.Series:
    """Rename a category that occurs in several groups, such as 其他, to "group;category"."""
    rows, pairs = pd.factorize(group.cat.codes.to_numpy("int64") << 32 | category.cat.codes.to_numpy("int64"))
    groups, names = group.cat.categories[pairs >> 32], category.cat.categories[pairs & 0xFFFFFFFF]
    names = pd.Categorical(names.where(~names.duplicated(keep=False), groups + ";" + names))
    return pd.Series(names.take(rows), index=category.index)


def _category_columns(table: pd.DataFrame, options: ReadOptions) -> tuple[str | None, str | None]:
    """Choose the finest column of categories, and the column of groups if there is another."""
    other = [column for column in table.columns if re.search(NOT_CATEGORIES, column)]
    # A column of names is preferred to a column of ids, because the prior can read names.
    coded = [column for column in table.columns if re.search(CODED, " ".join(words(column)))]

    def named(role: str, names: tuple[str, ...], *exclude: str | None, affixes: bool) -> str | None:
        check = None if names is CODES else _are_words
        find = partial(find_column, table, role, names, options, check=check, affixes=affixes)
        return find(exclude=[*other, *exclude, *coded]) or find(exclude=[*other, *exclude])

    coarse = named("group", COARSE, affixes=False) or named("group", COARSE[1:], affixes=True)
    searches = [(FINE + MIDDLE, False), (FINE + MIDDLE, True), (ANY_LEVEL, False), (CODES, True)]
    searches.append((ANY_LEVEL, True))
    found = (named("category", names, coarse, affixes=affixes) for names, affixes in searches)
    fine = next(filter(None, found), None)
    fine = (
        fine or find_column(table, "category", ("category", "type", *FINE), options, affixes=False) or coarse
    )
    if coarse is None and fine and is_numeric(sample(table[fine])):  # numbered categories, numbered groups
        coarse = find_column(table, "group", COARSE, options, affixes=False)
    if coarse is None and fine and options.column("group") is None:
        if fine == "fclass" and "code" in table:
            return fine, "code"
        # `category` beside `subcategory`, or AMap's whole `type` beside its last level.
        above = named("group", MIDDLE + ANY_LEVEL, fine, affixes=False)
        if above and find_column(table[[fine]], "", FINE + MIDDLE):
            coarse = above
        elif above and not options.column("category"):
            return _nested(table, fine, above)
    return fine, coarse if coarse != fine else None


def _nested(table: pd.DataFrame, first: str, second: str) -> tuple[str, str | None]:
    """Order two columns as fine and coarse, if the values of one nest in those of the other."""
    pairs = table[[first, second]].iloc[:: len(table) // 5000 + 1].dropna().drop_duplicates()
    coarse, fine = sorted(pairs, key=lambda column: pairs[column].nunique())
    plain = not text(pairs[first]).str.contains(LEVELS + r"|\|").any()
    if plain and 1 < pairs[coarse].nunique() < pairs[fine].nunique() > 0.8 * len(pairs):
        return fine, coarse
    return first, None


def _are_words(values: pd.Series) -> bool:
    return (
        not is_numeric(_first(text(values)).dropna())
        and not text(values).isin(["node", "way", "Feature"]).all()
    )


def _first(cells: pd.Series) -> pd.Series:
    """Take the top level of a cell's first type: "a;b|c;d" gives "a"."""
    return text(_alternative(cells).str.replace(LEVELS + ".*", "", regex=True))


def _alternative(cells: pd.Series) -> pd.Series:
    """Take the first type of "a|b", or of a list that was saved as text, such as "['a', 'b']"."""
    listed = cells.str.extract(r"""^\[\s*(?:'([^']*)'|"([^"]*)"|([^\]]*)\])""")
    first = listed[0].fillna(listed[1]).fillna(listed[2]).fillna(cells)
    return first.str.replace(r"\|.*", "", regex=True)


def _levels(cells: pd.Series, column: str) -> tuple[pd.Series, pd.Series, Message]:
    """Split cells into a group (where they imply one) and a category, and say how they were read."""
    filled = cells.dropna()
    is_code = filled.str.fullmatch(AMAP_CODE).mean() > 0.8
    codes = _alternative(cells).str.zfill(6)
    amap = codes.str[:2].map(AMAP_GROUPS).astype("str")
    if is_code and amap.count() > 0.8 * len(filled):
        group = amap.fillna(codes.str[:2])
        return group, group + ";" + codes, Message("AMap type codes, whose first two digits give the group")
    if filled.str.match(rf"({'|'.join(POI_KEYS)})=").mean() > 0.8:
        return cells.str.replace("=.*", "", regex=True), cells, FROM_TAGS
    only_bars = filled.str.contains("|", regex=False).mean() > 0.8 and not filled.str.contains(LEVELS).any()
    if column.endswith("hierarchy") or only_bars:
        cells = cells.str.replace("|", ";")
    cells = _alternative(cells)
    filled = cells.dropna()
    if not (filled.str.contains("[;；]").any() or filled.str.contains(LEVELS).mean() > 0.3):
        return cells.where(cells.isna()), text(cells), Message("recognised by name and values")
    last = cells.str.replace(f"({LEVELS})+$", "", regex=True).str.replace(".*" + LEVELS, "", regex=True)
    return _first(cells), text(last), Message("a hierarchy in one column: its first and last levels")


def _from_tags(table: pd.DataFrame, tags: list[str]) -> Categories:
    """Read categories from a column for each OpenStreetMap key, as osmnx and Overpass write them."""
    cells = pd.DataFrame({key: text(table[key]).fillna("") for key in tags})
    rows, distinct = pd.MultiIndex.from_frame(cells).factorize()
    names = pd.Series([poi_category(dict(zip(tags, row, strict=True))) for row in distinct], dtype="str")
    group = names.str.replace("=.*", "", regex=True)
    used = ", ".join(tags)
    return Categories(_spread(group, rows), _spread(names, rows), _roles(used, None), FROM_TAGS)
