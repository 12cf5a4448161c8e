import socketserver

import pytest


@pytest.fixture(autouse=True)
def quick_shutdown(monkeypatch):
    """Each of pynetdicom's servers would take up to half a second to notice that it must stop."""
    serve = socketserver.BaseServer.serve_forever
    monkeypatch.setattr(socketserver.BaseServer, "serve_forever", lambda server, _=None: serve(server, 0.02))
