"""A real database server on loopback, in a temporary folder, and a keyring in memory."""

import getpass
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import pymysql
from keyring.backend import KeyringBackend

from engine.records.entries import Server

PASSWORD = "pä55 w@rd/:%"
PROGRAM = os.environ.get("BREATHPRINT_MYSQLD") or shutil.which("mariadbd", path="/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        del self.passwords[service, username]


class DatabaseServer:
    """MariaDB, or the mysqld that BREATHPRINT_MYSQLD names. Packets are limited to 1 MB."""

    def __init__(self, tls=True):
        assert PROGRAM, "install mariadb-server, as scripts/setup.sh dev does"
        self.folder = Path(tempfile.mkdtemp(prefix="db"))
        self.certificate = self.folder / "certificate.pem"
        self._numbers = itertools.count()
        self.port = free_port()
        common = ["--no-defaults", f"--datadir={self.folder}/data", f"--user={getpass.getuser()}"]
        if "mariadb" in PROGRAM:
            setup = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal"]
            own = ["--innodb-log-file-size=8M", *["--skip-ssl"] * (not tls)]
        else:
            setup = [PROGRAM, *common, "--initialize-insecure"]
            own = ["--mysqlx=OFF", *["--tls-version="] * (not tls)]
        subprocess.run(setup, check=True, capture_output=True)
        self._command = [
            PROGRAM, *common, *own, f"--port={self.port}", "--bind-address=127.0.0.1",
            f"--socket={self.folder}/socket", "--max-allowed-packet=1M", "--skip-name-resolve",
            f"--log-error={self.folder}/log", *(self._tls_options() if tls else []),
        ]  # fmt: skip

    def _tls_options(self):
        key = self.folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 2 -addext"
        names = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", self.certificate]
        subprocess.run([*request.split(), *names], check=True, capture_output=True)
        return [f"--ssl-cert={self.certificate}", f"--ssl-key={key}"]

    def __enter__(self):
        self.start()
        self.run("CREATE USER lab@'127.0.0.1' IDENTIFIED BY %s", PASSWORD)
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        for _ in range(1200):
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(pymysql.OperationalError):
                if (self.folder / "socket").exists() and self._listens():
                    return self.run("SELECT 1")
            time.sleep(0.05)
        raise TimeoutError

    def _listens(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.folder / "socket")) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, statement, *values):
        """As the administrator."""
        options = {"unix_socket": str(self.folder / "socket"), "ssl_disabled": True}
        with closing(pymysql.connect(user="root", autocommit=True, **options)) as connection:
            cursor = connection.cursor()
            cursor.execute(statement, values or None)
            return cursor.fetchall()

    def new_database(self):
        """With the character set that an old server would give it."""
        name = f"lab{next(self._numbers)}"
        self.run(f"CREATE DATABASE {name} CHARACTER SET latin1")
        self.run(f"GRANT ALL ON {name}.* TO lab@'127.0.0.1'")
        return Server("127.0.0.1", "lab", name, self.port)
