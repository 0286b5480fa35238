"""The selftest's checks of what a frozen or freshly installed program most easily loses."""

import base64
import secrets
import socket
import struct
import sys
import threading
from contextlib import closing
from datetime import date
from pathlib import Path

import keyring
import numpy as np
import sqlalchemy as sa
from keyring.backends import fail
from python_calamine import CalamineWorkbook

from device.errors import UserError
from device.formats import codec_for
from device.formats.protocol import Frame
from device.messages import Message, code_of
from device.wire import Kind, Wire
from engine.base.home import Home
from engine.base.keys import new_recovery_key
from engine.base.progress import Progress
from engine.datasets.reader import read_dataset
from engine.lab.lab import Lab
from engine.lab.passwords import forget_password, store_password, stored_password
from engine.records.db.database import LocalFile
from engine.records.db.upgrade import migrate
from engine.records.entries import Server
from engine.records.patient import Consent, Patient
from engine.studies.curves import preprocessed

ACCOUNT = "Selftest"
_ACCESS_DENIED = b"\xff" + struct.pack("<H", 1045) + b"#28000no"


def imports_spectra(folder: Path) -> bool:
    mz = np.linspace(1000, 2000, 400)

    def array(name: str, values: np.ndarray) -> str:
        terms = "".join(
            f'<cvParam accession="MS:1" name="{n}" value=""/>'
            for n in (name, "64-bit float", "no compression")
        )
        encoded = base64.b64encode(values.tobytes()).decode()
        return f"<binaryDataArray>{terms}<binary>{encoded}</binary></binaryDataArray>"

    arrays = array("m/z array", mz) + array(
        "intensity array", 5 + np.exp(-(((mz - 1500) / 9) ** 2))
    )
    spectrum = (
        f'<spectrum id="1" index="0"><binaryDataArrayList>{arrays}</binaryDataArrayList></spectrum>'
    )
    (path := folder / "spectrum.mzML").write_text(
        f'<mzML version="1.1.0"><run><spectrumList>{spectrum}</spectrumList></run></mzML>'
    )
    cleaned = preprocessed(read_dataset(path), {"background": 30})
    return bool(
        abs(cleaned.axis[cleaned.values[0].argmax()] - 1500) < 3 and cleaned.values.max() < 1.1
    )


def reads_workbooks() -> bool:
    return callable(CalamineWorkbook.from_filelike)


def speaks_modbus() -> bool:
    codec = codec_for(Wire(Kind.MODBUS, ("a",), "", types="i16"))
    return codec.feed(codec.encode([-7])) == [Frame([-7])]


def migrates_records(folder: Path) -> bool:
    home = Home(folder / "first release")
    with closing(LocalFile(home.database)) as database, database.migrating() as connection:
        migrate(connection, "0001")
        connection.execute(
            sa.text("INSERT INTO patients VALUES ('1', 'A', 'a', 'Zoë 张', '', NULL, NULL, '')")
        )
    with closing(Lab(home)) as station:
        station.entrance.set_up(ACCOUNT, secrets.token_urlsafe(), new_recovery_key())
        whole = len(station.records.patients.find("zoe")) == len(station.backups.all()) == 1
    return whole and not _in_the_clear(home, "Zoë 张")


def encrypts_a_lab(home: Home, password: str, recovery_key: str, new_pc: Home) -> bool:
    """Sets one up as the first start does, and restores its backup elsewhere."""
    patient = Patient(
        "SELFTEST", "Selftest Patient", birth_date=date(1961, 4, 23), consent=Consent.GIVEN
    )
    with closing(Lab(home)) as station:
        station.entrance.set_up(ACCOUNT, password, recovery_key)
        patient = station.patients.register(patient)
        backup = station.backups.make(by_request=True)
    with closing(Lab(new_pc)) as station:
        station.entrance.restore(backup, recovery_key, Progress())
        station.entrance.sign_in(ACCOUNT, password)
        whole = station.records.patients.everyone() == [patient]
    return whole and not _in_the_clear(home, patient.name)


def _in_the_clear(home: Home, text: str) -> bool:
    return any(
        text.encode() in path.read_bytes() for path in home.root.rglob("*") if path.is_file()
    )


def loads_mysql_driver(folder: Path) -> bool:
    """Against a listener of its own, which turns it away as a server would."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)

        def refuse() -> None:
            with listener.accept()[0] as client:
                client.sendall(struct.pack("<I", len(_ACCESS_DENIED)) + _ACCESS_DENIED)

        (thread := threading.Thread(target=refuse, daemon=True)).start()
        try:
            Lab(Home(folder, demo=True)).settings.try_server(
                Server("127.0.0.1", "nobody", port=listener.getsockname()[1]), "none"
            )
        except UserError as error:
            thread.join()
            told = str(error)
            remedy = told.arguments.get("remedy") if isinstance(told, Message) else None
            return code_of(remedy) == "database.wrong_password"
    return False


def keyring_in_use() -> str | None:
    """None if it fails. Only that of Windows is written to, as others may ask for a password."""
    backend = keyring.get_keyring()
    if sys.platform != "win32":
        return Message("selftest.no_keyring") if isinstance(backend, fail.Keyring) else backend.name
    server = Server("selftest.invalid", "selftest")
    works = store_password(server, "pä55") and stored_password(server) == "pä55"
    forget_password(server)
    return backend.name if works else None
