"""Serving a workbench on the loopback interface."""

import secrets
import socket
from threading import Thread
from typing import Self

import uvicorn

from shapesight.core.errors import UsageError
from shapesight.pipelines.workbench.bench import Workbench
from shapesight.workbench.app import build_app
from shapesight.workbench.session import Session


class Server:
    """Serves for as long as its ``with`` block lasts, and then closes the workbench.

    Attributes
    ----------
    url
        The page's address. It holds a random token, without which every request is refused.
    """

    def __init__(self, bench: Workbench, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise UsageError(f"port {port} cannot be used; choose another, or give none") from error
        # Without this, the body of each small answer waits some 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self.url, self._session = f"http://127.0.0.1:{port}/{token}/", Session(bench)
        config = uvicorn.Config(
            build_app(self._session, token, port),
            log_config=None,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=[[self._socket]], daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._session.close()
        self._thread.join()

    def wait(self) -> None:
        """Until the user interrupts."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # On Windows, a join without a limit cannot be interrupted.
