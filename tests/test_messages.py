import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbanzones.errors import InputError, MissingInputError
from urbanzones.messages import Column, Message, Setting, counted, sentences, word


def test_each_reader_names_a_setting_in_its_own_way():
    advice = Message(
        "Give {crs}, or {axes: and }.", crs=Setting("crs", "EPSG:32649"), axes=(Column("lon"), Column("lat"))
    )
    assert str(advice) == "Give --crs EPSG:32649, or --column lon=NAME and --column lat=NAME."
    assert word(advice, lambda subject: type(subject).__name__) == "Give Setting, or Column and Column."


def test_advice_with_a_space_gets_double_quotes():
    advice = Message("{a} {b}", a=Column("location", "Location 1"), b=Column("category", "类别"))
    assert str(advice) == '--column "location=Location 1" --column category=类别'


@pytest.mark.parametrize(
    "name", ["Location 1", "lon (°)", "a&b|c", "it's", 'a "b"', "US$1", "a\\b", "a\\", "*"]
)
def test_advice_can_be_pasted_into_a_shell(name):
    advice = Message("{column} {setting}", column=Column("lon", name), setting=Setting("credit", name))
    command = f'"{sys.executable}" -c "import sys; print(ascii(sys.argv[1:]))" {advice}'
    printed = subprocess.run(command, shell=True, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == ascii(["--column", f"lon={name}", "--credit", name])


def test_a_message_is_about_the_settings_of_the_messages_inside_it():
    inner = Message("Lower {setting}.", setting=Setting("min_pois"))
    outer = sentences([Message("Too few.", about=Setting("zones")), None, inner])
    assert outer.about == (Setting("zones"), Setting("min_pois"))
    assert str(outer) == "Too few. Lower --min-pois."


@given(st.text(alphabet="{}[].!:0a-% 中"))
def test_the_users_text_is_never_read_as_a_template(name):
    assert str(
        sentences([Message("{name} is empty.", name=name), name])
    ) == f"{name} is empty. {name}".removesuffix("" if name else " ")


def test_a_count_chooses_the_singular_or_the_plural():
    assert [str(counted("One POI", "{count:,} POIs", n)) for n in (0, 1, 1200)] == [
        "0 POIs",
        "One POI",
        "1,200 POIs",
    ]


def test_an_error_keeps_its_data_on_the_way_from_a_worker():
    error = pickle.loads(pickle.dumps(MissingInputError("Add {layer}.", layer=Setting("roads"))))
    assert isinstance(error, InputError)
    assert (str(error), error.role, error.message.severity) == ("Add --roads.", "roads", "error")
