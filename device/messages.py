"""Messages for users: a code with arguments, put into words by a gettext catalogue.

The code `files.empty` is an entry of resources/locale/LANGUAGE/LC_MESSAGES/files.po.
"""

import gettext
import json
from collections.abc import Iterable
from functools import cache
from numbers import Integral, Real
from typing import Any, Self

import resources

_STORED_PREFIX = '{"message":'


@cache
def _catalogue(domain: str) -> gettext.NullTranslations:
    return gettext.translation(domain, resources.LOCALE, ["en"], fallback=True)


def _argument(value: object) -> Any:
    """As JSON can hold it. An exception stands for its own message."""
    if isinstance(value, bool) or value is None:
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return list(map(_argument, value)) if isinstance(value, list | tuple) else str(value)


def _words(code: str, arguments: dict[str, Any]) -> str:
    """Raises KeyError for a code or an argument that is not known."""
    domain = code.partition(".")[0]
    if not domain.isidentifier():
        raise KeyError(code)
    catalogue, count = _catalogue(domain), arguments.get("count")
    template = catalogue.ngettext(code, code, count) if isinstance(count, int) else code
    if template == code and (template := catalogue.gettext(code)) == code:
        raise KeyError(code)
    joint = arguments.get("joint", "")
    return template.format_map(
        {n: joint.join(map(str, a)) if isinstance(a, list) else a for n, a in arguments.items()}
    )


class Message(str):
    """A text for users: stored and compared as code and arguments, and a string of its words.

    So whatever shows text takes a message, and also a plain sentence that an earlier release
    stored. An argument `count` chooses between singular and plural.
    """

    code: str
    arguments: dict[str, Any]

    def __new__(cls, code: str, /, **arguments: object) -> Self:
        plain = {name: _argument(value) for name, value in arguments.items()}
        message = super().__new__(cls, _words(code, plain))
        message.code, message.arguments = code, plain
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.arguments

    def __str__(self) -> str:
        """So that `str(error)` keeps the code."""
        return self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Message):
            return (self.code, self.arguments) == (other.code, other.arguments)
        return str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def code_of(text: str | None) -> str | None:
    return text.code if isinstance(text, Message) else None


def _joined(parts: list[str], joint: str) -> str:
    if len(parts) < 2:
        return parts[0] if parts else ""
    return Message("common.joined", parts=parts, joint=joint)


def sentences(*parts: str | None) -> str:
    """Whole sentences, one after another. Empty ones are left out."""
    return _joined(list(filter(None, parts)), Message("common.between_sentences"))


def paragraphs(*parts: str | None) -> str:
    return _joined(list(filter(None, parts)), "\n\n")


def listed(names: Iterable[str], most: int = 6) -> str:
    """'a, b and 3 more'."""
    names, comma = list(names), Message("common.between_items")
    if len(names) > most:
        first, count = _joined(names[: most - 1], comma), len(names) - most + 1
        return Message("common.list_and_more", first=first, count=count)
    if len(names) < 2:
        return _joined(names, comma)
    return Message("common.list", first=_joined(names[:-1], comma), last=names[-1])


def to_json(value: Any) -> Any:
    """The same lists and dicts, with each message in them as a dict."""
    if isinstance(value, Message):
        arguments = {name: to_json(each) for name, each in value.arguments.items()}
        return {"message": value.code, "arguments": arguments, "words": value[:]}
    if isinstance(value, dict):
        return {key: to_json(each) for key, each in value.items()}
    return list(map(to_json, value)) if isinstance(value, list | tuple) else value


def from_json(value: Any) -> Any:
    """Undoes `to_json`. A message that this release does not know keeps its stored words."""
    if isinstance(value, dict) and value.keys() == {"message", "arguments", "words"}:
        try:
            return Message(value["message"], **from_json(value["arguments"]))
        except KeyError, ValueError, TypeError, AttributeError:
            return str(value["words"])
    if isinstance(value, dict):
        return {key: from_json(each) for key, each in value.items()}
    return list(map(from_json, value)) if isinstance(value, list) else value


def to_text(text: str) -> str:
    """For a text column, which may also hold users' words and sentences of earlier releases."""
    if isinstance(text, Message):
        return json.dumps(to_json(text), ensure_ascii=False)
    return json.dumps({"message": text}) if text.startswith(_STORED_PREFIX) else text


def from_text(stored: str) -> str:
    """Undoes `to_text`."""
    try:
        value = from_json(json.loads(stored)) if stored.startswith(_STORED_PREFIX) else stored
    except ValueError, RecursionError:
        return stored
    return value if isinstance(value, str) else str(value["message"])
