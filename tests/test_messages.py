"""Messages as values, and the catalogues held against the source."""

import ast
import gettext
import json
import pickle
import re
import string
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st

import resources
from device.errors import UserError
from device.messages import Message, from_json, from_text, listed, sentences, to_json, to_text
from scripts.compile_messages import compiled

ROOT = Path(__file__).parent.parent
CATALOGUES = sorted(resources.LOCALE.glob("en/*/*.po"))
SENTENCE = re.compile(r"\b[A-Z][a-z]*( [a-z']+){2,}.*[.?…]\s*$", re.DOTALL)


@cache
def nodes():
    folders = (ROOT / name for name in ("cli", "device", "engine", "gui"))
    paths = [p for folder in folders for p in folder.rglob("*.py") if "migrations" not in p.parts]
    return [(path, node) for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]


@cache
def entries():
    """Each code's arguments."""
    found = {}
    for path in CATALOGUES:
        with path.open("rb") as source:
            for entry in filter(lambda entry: entry.id, read_po(source)):
                code, texts = (
                    (entry.id[0], entry.string)
                    if entry.pluralizable
                    else (entry.id, [entry.string])
                )
                names = {part[1] for text in texts for part in string.Formatter().parse(text)}
                found[code] = names - {None}
    return found


@cache
def uses():
    """Each call of Message, as a pattern for its code."""
    found = []
    for path, node in nodes():
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message":
            for code in ast.walk(node.args[0]):
                if isinstance(code, ast.JoinedStr | ast.Constant):
                    parts = getattr(code, "values", [code])
                    texts = (
                        re.escape(str(p.value)) if isinstance(p, ast.Constant) else ".+"
                        for p in parts
                    )
                    if re.match(r"[a-z_]+\\\.", pattern := "".join(texts)):
                        found.append((path, pattern, {each.arg for each in node.keywords}))
                    if isinstance(code, ast.JoinedStr):
                        break
    return found


def codes_of(pattern):
    if ".+" not in pattern:
        return {pattern.replace("\\", "")} & entries().keys()
    return set(filter(re.compile(pattern).fullmatch, entries()))


def test_each_message_is_in_the_catalogue_and_is_given_its_arguments():
    wrong = [
        (path.name, pattern)
        for path, pattern, given in uses()
        if not codes_of(pattern)
        or (None not in given and not any(entries()[code] <= given for code in codes_of(pattern)))
    ]
    assert not wrong


def test_the_catalogue_holds_nothing_unused():
    used = {code for _, pattern, _ in uses() for code in codes_of(pattern)}
    assert not entries().keys() - used


def test_no_sentence_stands_in_the_source():
    docstrings = {node.value for _, node in nodes() if isinstance(node, ast.Expr)}
    found = [
        f"{path.name}:{node.lineno}"
        for path, node in nodes()
        if isinstance(node, ast.Constant)
        and node not in docstrings
        and SENTENCE.search(str(node.value))
    ]
    assert not found


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_the_compiled_catalogue_is_up_to_date(path):
    assert path.with_suffix(".mo").read_bytes() == compiled(path)


def test_a_message_keeps_its_code_in_errors_and_between_processes():
    message = Message("common.list_and_more", first=Path("a"), count=np.int64(1200))
    back = str(pickle.loads(pickle.dumps(UserError(message))))
    assert (back.code, back.arguments) == (message.code, {"first": "a", "count": 1200})
    assert back == message == "a and 1,200 more"


def test_what_was_stored_is_put_into_the_words_of_the_day(monkeypatch):
    stored = json.dumps(to_json({"notes": [listed("abc"), "An old sentence."]}))

    class Other(gettext.NullTranslations):
        def gettext(self, code):
            return {"common.list": "{last}+{first}", "common.joined": "{parts}"}.get(code, "、")

    monkeypatch.setattr("device.messages._catalogue", lambda _: Other())
    assert from_json(json.loads(stored)) == {"notes": ["c+a、b", "An old sentence."]}


def test_an_unknown_code_keeps_its_words():
    assert from_json({"message": "../x.y", "arguments": {}, "words": "Later."}) == "Later."


@given(st.text() | st.text().map(lambda text: to_text(sentences(text, "{0}"))))
def test_users_text_stays_text(text):
    back = from_text(to_text(text))
    assert back == text and not isinstance(back, Message)
    assert from_text(to_text(sentences("a", f"{text}."))) == f"a {text}."
