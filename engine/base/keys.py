"""The lab's key, and its wrapping with a password or a recovery key (Argon2id and AES-GCM)."""

import base64
import hashlib
import hmac
import re
import secrets
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from device.errors import UserError
from device.messages import Message

type Wrapped = dict[str, Any]

COST = {"memory_cost": 2**16, "iterations": 3, "lanes": 4}
"""RFC 9106's second choice: 64 MiB. Each wrap carries its own, so it can be raised."""
_MOST = {"memory_cost": 2**21, "iterations": 64, "lanes": 64}
_SECRET_BYTES, _CHECK_BYTES = 17, 3
_LOOKALIKES = str.maketrans("018", "OIB")


class WrongSecret(UserError):
    """Or a damaged wrap: the cipher cannot tell them apart."""


def new_key() -> bytes:
    return AESGCM.generate_key(256)


def key_id(key: bytes) -> str:
    """Tells keys apart, and gives nothing of them away."""
    return hmac.digest(key, b"key id", "sha256")[:8].hex()


def _written(secret: bytes) -> str:
    letters = base64.b32encode(secret + hashlib.sha256(secret).digest()[:_CHECK_BYTES]).decode()
    return "-".join(re.findall("....", letters))


def new_recovery_key() -> str:
    """Eight groups of four characters: 136 random bits, and 24 against typing errors."""
    return _written(secrets.token_bytes(_SECRET_BYTES))


def read_recovery_key(typed: str) -> str:
    """As it was issued, whatever the case and spacing. Raises UserError for a typing error."""
    text = unicodedata.normalize("NFKC", typed).upper().translate(_LOOKALIKES)
    letters = re.sub(r"[\W_]", "", text)
    if re.fullmatch("[A-Z2-7]{32}", letters):
        issued = _written(base64.b32decode(letters)[:_SECRET_BYTES])
        if issued.replace("-", "") == letters:
            return issued
    raise UserError(Message("base.recovery_key_mistyped"))


def _cipher(secret: str, salt: bytes, cost: dict[str, Any]) -> AESGCM:
    if any(cost[name] > most for name, most in _MOST.items()):  # a damaged file must not hang us
        raise ValueError
    # Keyboards differ in how they compose an accented letter.
    typed = unicodedata.normalize("NFKC", secret).encode(errors="surrogatepass")
    derivation = Argon2id(salt=salt, length=32, **{name: cost[name] for name in _MOST})
    return AESGCM(derivation.derive(typed))


def wrap(key: bytes, secret: str, context: str) -> Wrapped:
    """Fit for JSON. It unwraps only with the same `context`, such as an account's id."""
    salt, nonce = secrets.token_bytes(16), secrets.token_bytes(12)
    sealed = _cipher(secret, salt, COST).encrypt(nonce, key, context.encode())
    return {
        "key_id": key_id(key),
        "argon2id": dict(COST),
        "salt": salt.hex(),
        "nonce": nonce.hex(),
        "aes_gcm": sealed.hex(),
    }


def unwrap(wrapped: Wrapped, secret: str, context: str) -> bytes:
    try:
        salt, nonce, sealed = (
            bytes.fromhex(wrapped[part]) for part in ("salt", "nonce", "aes_gcm")
        )
        return _cipher(secret, salt, wrapped["argon2id"]).decrypt(nonce, sealed, context.encode())
    except InvalidTag, KeyError, OverflowError, TypeError, ValueError:
        raise WrongSecret(Message("base.wrong_secret")) from None


def wrap_for_recovery(key: bytes, recovery_key: str, after: Wrapped | None = None) -> Wrapped:
    """`after` is the wrap that it replaces."""
    number = issue_of(after) + 1 if after else 1
    return wrap(key, read_recovery_key(recovery_key), "recovery") | {"issue": number}


def issue_of(recovery: Wrapped) -> int:
    """A lab's recovery keys are counted, so that which is the latest does not rest on a clock."""
    return recovery.get("issue", 1)


def recover(wraps: list[Wrapped], recovery_key: str) -> tuple[bytes, Wrapped]:
    """The key, with the first of those wraps that gave it."""
    secret = read_recovery_key(recovery_key)
    for wrapped in wraps:
        with suppress(WrongSecret):
            return unwrap(wrapped, secret, "recovery"), wrapped
    raise WrongSecret(Message("base.wrong_recovery_key"))


def _sealer(key: bytes) -> AESGCM:
    return AESGCM(hmac.digest(key, b"sealed text", "sha256"))


@dataclass(frozen=True, repr=False)
class LabKeys:
    """What an unlocked lab holds. The demo's is empty, and its files stay plain."""

    key: bytes | None = None
    recovery: Wrapped = field(default_factory=dict)
    former: tuple[bytes, ...] = ()
    """They open files, and encrypt none."""

    def seal(self, text: str, context: str) -> str:
        """For a file that is otherwise plain. It unseals only with the same `context`."""
        assert self.key
        nonce = secrets.token_bytes(12)
        return (nonce + _sealer(self.key).encrypt(nonce, text.encode(), context.encode())).hex()

    def unseal(self, sealed: str, context: str) -> str:
        for key in filter(None, [self.key, *self.former]):
            with suppress(InvalidTag, ValueError):
                content = bytes.fromhex(sealed)
                return _sealer(key).decrypt(content[:12], content[12:], context.encode()).decode()
        raise WrongSecret(Message("base.wrong_secret"))

    def find(self, wanted: str | None) -> bytes | None:
        """By its id."""
        return next(
            (key for key in (self.key, *self.former) if key and key_id(key) == wanted), None
        )
