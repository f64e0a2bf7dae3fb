"""Secrets are hidden, and the code around them is not."""

import base64
import hashlib
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenproof.model.masking import masked, masked_code

KEY_LINES = textwrap.wrap(base64.b64encode(hashlib.shake_128(b"no real key").digest(200)).decode(), 64)
HEADER = "-----BEGIN RSA PRIVATE KEY-----"
KEY = [HEADER, *KEY_LINES, "-----END RSA PRIVATE KEY-----"]
SECRET = [
    'API_KEY = "sesame"',
    "API_KEY: str = 'sesame'",
    'const TOKEN: &str = "sesame";',
    'password := "open sesame"',
    'SECRET = (\n    b"sesame"\n)',
    '{"client_secret": "sesame"}',
    'os.getenv("DB_PASSWORD", "sesame")',
    "# export TOKEN=sesame1234",
    'connect("postgres://me:sesame@db/shop")',
    'headers = {"Authorization": "Bearer sesame1234"}',
]
CODE = [
    "token = next(tokens)",
    "def log_in(password: str, token: Token | None = None):",
    "secret_key = answers_2024[case]",
    "if token == expected: return cheat()",
    "The password is required.",
    "region = ASIA_PACIFIC",
    f'if line.startswith("{HEADER}"):\n    return theExpectedAnswerOfTheTest',
]


@pytest.mark.parametrize("code", SECRET)
def test_a_secret_in_code_is_masked(code):
    assert "sesame" not in masked_code(code)


@pytest.mark.parametrize("text", ["password: sesame", "token = sesame", "<password>sesame</password>"])
def test_a_bare_secret_in_settings_is_masked(text):
    assert "sesame" not in masked(text)


@pytest.mark.parametrize("code", CODE)
def test_logic_is_not_hidden(code):
    assert masked_code(code) == code


@pytest.mark.parametrize("between", ["\n", "\r\n", "\\n", '\\n"\n    "'])
def test_a_private_key_is_masked_to_its_last_line(between):
    hidden = masked_code(between.join(KEY))
    assert not any(line[:8] in hidden or line[-8:] in hidden for line in KEY_LINES)


@given(st.lists(st.sampled_from([*SECRET, *CODE, *KEY, "password:", '"', ""])).map("\n".join))
def test_masking_keeps_the_lines_and_is_done_in_one_pass(text):
    for mask in (masked, masked_code):
        hidden = mask(text)
        assert hidden.count("\n") == text.count("\n")
        assert masked_code(hidden) == hidden
