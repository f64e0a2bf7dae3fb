"""The same features, in combination."""

import pytest
from jsonlite import compact, parse


@pytest.mark.parametrize(
    "text, expected",
    [
        ('{"a": [1, {"b": [true, null]}], "c": {}}', {"a": [1, {"b": [True, None]}], "c": {}}),
        ('[[[[]]], [{}], [[{"k": [-0.5e-2]}]]]', [[[[]]], [{}], [[{"k": [-0.005]}]]]),
        ('\n[\t{ "x"\r:\n[ ] } , -7 ]\n', [{"x": []}, -7]),
        ('{"k": {"k": 1, "k": [2]}, "j": 0, "k": {"k": 3, "k": false}}', {"k": {"k": False}, "j": 0}),
        ("[0, -1.5E+2, 1e-2, 100, 0.125]", [0, -150.0, 0.01, 100, 0.125]),
    ],
)
def test_nesting(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        (r'["a,b", "]", "\"]"]', ["a,b", "]", '"]']),
        (r'{"{\"": ":}", "tab\t": "\\"}', {'{"': ":}", "tab\t": "\\"}),
        (r'{"\u0061": 1, "a": 2}', {"a": 2}),
        (r'["\\n", "\\\n", "\\u0041"]', ["\\n", "\\\n", "\\u0041"]),
        (r'{"\uD83C\uDF32": ["x\ud83c\udf32\u00E9y"]}', {"🌲": ["x🌲éy"]}),
        ('["null", null, "1", 1, " true "]', ["null", None, "1", 1, " true "]),
    ],
)
def test_strings_in_containers(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ('{ "b" : 1 , "a" : [ 1.0 , 1e2 , true ] , "b" : null }', '{"b":null,"a":[1.0,100.0,true]}'),
        (r'[ "a b" , { "c d" : " \u0020 " } ]', '["a b",{"c d":"   "}]'),
        (r'{"\u000a\u001F": "\u0022\u005c\b"}', r'{"\n\u001f":"\"\\\b"}'),
        ("[ [ ] , { } , [ { } ] , -0.50 , 0 , false ]", "[[],{},[{}],-0.5,0,false]"),
        (r'{"\u00e9": ["\/", 1E-1]}', '{"é":["/",0.1]}'),
    ],
)
def test_compact(text, expected):
    assert compact(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        '{"a": [1, 2,]}',
        '[{"a": 1,}]',
        '{"a": [01]}',
        '[["tab\there"]]',
        '{"a": "\\x41"}',
        "[1] [2]",
        '{"a": {1: 2}}',
        '[{"a": 1.}]',
        "[[1, 2}]",
    ],
)
def test_errors_deep_inside(text):
    with pytest.raises(ValueError):
        parse(text)
