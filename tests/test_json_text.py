"""JSON with comments is read, and changed only where its value changes."""

import copy
import json
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardwon.bridges.settings.json_text import read, rewrite

NAMES = st.sampled_from(["a", "b", "hooks", "路径", "x//y", '"', ""])
SCALARS = st.sampled_from([None, True, False, 0, 1, -1.5, "", "http://x/*y*/", ",]", "\\", "é\n"])
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(NAMES, v, max_size=3), max_leaves=8
)
OBJECTS = st.dictionaries(NAMES, VALUES, max_size=4)
TRIVIA = st.sampled_from(
    ["", "", " ", "\n", "\n  ", "\n\n\t", " // <c> \n", '/* <c> "], */', "\n/* <c>\n// */ "]
)


@st.composite
def documents(draw):
    """A value, and some way in which a person might have written it."""

    def padded(text):
        return draw(TRIVIA) + text + draw(TRIVIA)

    def written(value):
        if isinstance(value, dict):
            parts = [f"{padded(json.dumps(k))}:{padded(written(v))}" for k, v in value.items()]
        elif isinstance(value, list):
            parts = [padded(written(each)) for each in value]
        else:
            return json.dumps(value, ensure_ascii=draw(st.booleans()))
        inner = ",".join(parts) + "," * (bool(parts) and draw(st.booleans())) + draw(TRIVIA)
        return f"{{{inner}}}" if isinstance(value, dict) else f"[{inner}]"

    value = draw(OBJECTS)
    return value, padded(written(value)).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from containers(each)


def same(a, b):
    return json.dumps(a, sort_keys=True) == json.dumps(b, sort_keys=True)


@settings(max_examples=300)
@given(documents(), OBJECTS)
def test_any_value_can_be_written_and_no_comment_is_lost(document, wanted):
    value, text = document
    assert same(read(text), value) and rewrite(text, value) == text
    changed = rewrite(text, wanted)
    assert same(read(changed), wanted) and changed.count("<c>") == text.count("<c>")


@settings(max_examples=500)
@given(documents(), st.data())
def test_adding_entries_and_taking_them_out_restores_every_byte(document, data):
    value, text = document
    more = copy.deepcopy(value)
    places = st.lists(st.sampled_from(list(containers(more))), min_size=1, max_size=3)
    for number, place in enumerate(data.draw(places)):
        if isinstance(place, dict):
            place[f"hardwon{number}"] = data.draw(VALUES)
        else:
            place.append(f"hardwon{number}")
    installed = rewrite(text, more)
    assert same(read(installed), more)
    assert "\r\n" not in text or not re.search(r"(?<!\r)\n", installed)
    assert rewrite(installed, value) == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "a": [\n    1,\n    2\n  ]\n}\n'),
        ("// none", '// none\n{\n  "a": [\n    1,\n    2\n  ]\n}\n'),
        ('{"a": [1]}', '{"a": [1, 2]}'),
        ('{"a": [2]}', '{"a": [1, 2]}'),
        ('{"a": [0, 1, 2, 3]}', '{"a": [1, 2]}'),
        ('{"a": [true, 2]}', '{"a": [1, 2]}'),
        ('{"a": 0, "a": [1]}', '{"a": 0, "a": [1, 2]}'),
        ('{"b": 0, "a": [1, 2], "b": 1}', '{"a": [1, 2]}'),
        ('{\n\t"a": [\n\t\t1 // one\n\t]\n}', '{\n\t"a": [\n\t\t1, // one\n\t\t2\n\t]\n}'),
        ('{\n "a": [\n  1,\n ],\n}', '{\n "a": [\n  1,\n  2,\n ],\n}'),
        ('{\n "b": {\n  // off\n },\n "a": [1, 2]\n}', '{\n // off\n "a": [1, 2]\n}'),
    ],
)
def test_a_change_is_written_in_the_style_around_it(before, after):
    assert rewrite(before, {"a": [1, 2]}) == after


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        ('/* a\n b */ {"a": 1,\n "b": }', 3, 7),
        ('{"a": [,]}', 1, 8),
        ('{"a": 1\n "b": 2}', 2, 2),
        ('{"a": 1} /* open', 1, 10),
        ('{"NaN": NaN}', 1, 9),
        ("{'a': 1}", 1, 2),
        ('{"a": "open', 1, 7),
    ],
)
def test_an_error_has_its_place(text, line, column):
    with pytest.raises(json.JSONDecodeError) as caught:
        read(text)
    assert (caught.value.lineno, caught.value.colno) == (line, column)


@pytest.mark.parametrize("text", ['{\n"a": 1,}', '{\n// why\n"a": 1}'])
def test_strict_reading_refuses_what_lenient_reading_takes(text):
    assert read(text) == {"a": 1}
    with pytest.raises(json.JSONDecodeError) as caught:
        read(text, strict=True)
    assert caught.value.lineno == 2


def test_five_megabytes_take_only_a_few_times_as_long_as_writing_them_out():
    value = {"projects": {f"/p/{n}": {"history": ["x" * 60] * 12, "n": n} for n in range(5_500)}}
    began = time.process_time()
    text = "".join(json.JSONEncoder(indent=2).iterencode(value))
    once = time.process_time() - began
    assert len(text) > 5_000_000
    began = time.process_time()
    value = read(text)
    value["projects"]["/p/7"]["n"] = -7
    changed = rewrite(text, value)
    assert time.process_time() - began < 30 * once
    assert changed == text.replace('"n": 7\n', '"n": -7\n')


def test_elements_that_are_alike_keep_their_own_text():
    assert rewrite('{"a": [[1], [ ], [  ]]}', {"a": [[], [], []]}) == '{"a": [[], [ ], [  ]]}'
