"""What the files on a disk give away, to someone without the key and to someone with it."""

from contextlib import closing

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from engine.records.backup.files import carried
from engine.records.db.database import LocalFile
from engine.records.db.sqlcipher import is_plain
from tests.signed_in import KEY

PAGE, RESERVED, SALT = 4096, 80, 16


def in_the_clear(folder, *texts):
    """The files that hold any of the texts, in their name or their bytes."""
    needles = [text.encode(code) for text in texts for code in ("utf-8", "utf-16-le", "utf-16-be")]
    return [
        path
        for path in folder.rglob("*")
        if path.is_file()
        for content in [path.name.encode() + path.read_bytes()]
        if any(needle in content for needle in needles)
    ]


def decrypted(path, key=KEY):
    """Every page, the free ones too, by SQLCipher 4's description and not by its library."""
    content = path.read_bytes()
    if path.suffix not in (".sqlite", ".partial") or is_plain(path):
        return content
    pages = []
    for start in range(0, len(content) - PAGE + 1, PAGE):
        end = start + PAGE - RESERVED
        cipher = Cipher(algorithms.AES(key), modes.CBC(content[end : end + 16]))
        pages.append(cipher.decryptor().update(content[start or SALT : end]))
    return b"".join(pages)


def kept_inside(path, key=KEY):
    """The bytes of damaged files, by name."""
    with closing(LocalFile(path, key)) as file:
        return carried(file)
