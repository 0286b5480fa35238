"""The instrument's side of a port: a pseudo-terminal, or a loopback socket."""

import os
import select
import socket
import sys
from typing import Protocol


class FarEnd(Protocol):
    port: str
    """The name under which pyserial opens the near end."""

    def receive(self, timeout: float) -> bytes: ...

    def send(self, data: bytes) -> int:
        """Never blocks; returns how many bytes went."""

    def close(self) -> None: ...


class SocketEnd:
    """Serves one client at a time; a new one takes over."""

    def __init__(self) -> None:
        self._server = socket.create_server(("127.0.0.1", 0))
        self._client: socket.socket | None = None
        self.port = f"socket://127.0.0.1:{self._server.getsockname()[1]}"

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()
        self._client = None

    def receive(self, timeout: float) -> bytes:
        watched = [self._server, self._client] if self._client else [self._server]
        readable = select.select(watched, [], [], timeout)[0]
        if self._server in readable:
            self._hang_up()
            self._client = self._server.accept()[0]
            self._client.setblocking(False)
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        elif readable:
            try:
                if data := readable[0].recv(4096):
                    return data
            except ConnectionError:
                pass
            self._hang_up()
        return b""

    def send(self, data: bytes) -> int:
        try:
            return self._client.send(data) if self._client else len(data)
        except BlockingIOError:
            return 0
        except ConnectionError:
            self._hang_up()
            return len(data)

    def close(self) -> None:
        self._hang_up()
        self._server.close()


if sys.platform == "win32":
    NativeEnd = SocketEnd
else:
    import tty

    class PtyEnd:
        def __init__(self) -> None:
            # Holding the near end open too lets clients come and go.
            self._far, self._near = os.openpty()
            tty.setraw(self._near)
            os.set_blocking(self._far, False)
            self.port = os.ttyname(self._near)

        def receive(self, timeout: float) -> bytes:
            return (
                os.read(self._far, 4096) if select.select([self._far], [], [], timeout)[0] else b""
            )

        def send(self, data: bytes) -> int:
            try:
                return os.write(self._far, data)
            except BlockingIOError:
                return 0

        def close(self) -> None:
            os.close(self._far)
            os.close(self._near)

    NativeEnd = PtyEnd
