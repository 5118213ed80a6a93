import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbanzones.schemes import SCHEMES, built_in
from urbanzones.views.text import pieces, with_breaks, wrapped


@given(st.text("ab-/(),1.居住（），。 ", max_size=60), st.integers(1, 20))
def test_wrapping_loses_nothing_and_every_line_fits(text, width):
    lines = wrapped(" ".join(text.split()), lambda line: len(line) <= width)
    assert "".join("".join(lines).split()) == "".join(text.split())
    assert all(len(line) <= width for line in lines)


def test_lines_end_between_words_and_never_before_a_closing_mark():
    assert wrapped("public and green land", lambda line: len(line) <= 11) == ["public and", "green land"]
    assert wrapped("甲乙丙丁，商业（零售）", lambda line: len(line) <= 4) == [
        "甲乙丙",
        "丁，商业",
        "（零售）",
    ]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_word_of_a_classs_chinese_name_is_broken(scheme):
    for each in built_in(scheme).classes:
        assert {piece for piece in pieces(each.name_zh) if len(piece) == 1} <= {"与", "和"}


def test_a_page_is_told_where_a_label_may_break():
    assert with_breaks("A 公共管理与服务").split("\u200b") == ["A 公共", "管理", "与", "服务"]
    assert with_breaks("Old town / harbour (east)") == "Old town / harbour (east)"


def test_no_chinese_character_is_left_alone_on_the_last_line():
    assert wrapped("绿地与广场用地", lambda line: len(line) <= 6) == ["绿地与广场", "用地"]
    assert wrapped("公寓楼、便利店", lambda line: len(line) <= 6) == ["公寓楼、", "便利店"]


def test_ids_equations_and_the_copyright_sign_stay_whole():
    lines = wrapped("a zone 12-kqzx with K = 6, and © OSM", lambda line: len(line) <= 10)
    assert lines == ["a zone", "12-kqzx", "with", "K = 6, and", "© OSM"]
