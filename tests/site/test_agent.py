import socket
import threading
from contextlib import suppress
from dataclasses import replace

import pytest

from ppdm_mpc.errors import InputError, PpdmError
from ppdm_site.remarks import Remarks
from tests.coordinator.running import Running, until


class Proxy:
    """An HTTP CONNECT proxy that joins every caller to one loopback port."""

    def __init__(self, address):
        self.requests, self._port = [], int(address.rpartition(":")[2])
        self.door = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.door.getsockname()[1]}"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError):
            while near := self.door.accept()[0]:
                self.requests.append(near.recv(4096).decode().split()[:2])
                far = socket.create_connection(("127.0.0.1", self._port))
                near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError), sink:
            while content := source.recv(1 << 16):
                sink.sendall(content)


def test_a_site_works_through_a_proxy_and_never_sends_loopback_there(tmp_path, monkeypatch):
    with Running(tmp_path) as running, (proxy := Proxy(running.roster.address)).door:
        for name in ("no_proxy", "no_grpc_proxy", "grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        named = replace(running.roster, address="coordinator.test:7443")
        running.start_site("a", roster=named, proxy=proxy.url)
        monkeypatch.setenv("https_proxy", proxy.url)
        running.start_site("b", roster=named)
        running.start_site("c")
        assert running.is_exact(running.client("analyst").mine(min_count=60))
        assert proxy.requests == [["CONNECT", "coordinator.test:7443"]] * 2


def test_an_unexpected_errors_text_stays_at_the_site(tmp_path, monkeypatch, caplog):
    def stumble(*_):
        raise KeyError("patient 4711")

    with Running(tmp_path) as running:
        monkeypatch.setattr(gate := running.gate("c"), "admit", stumble)
        running.start_sites("ab").start_site("c", gate)
        with pytest.raises(PpdmError, match="At c: An unexpected KeyError") as heard:
            running.analyst.mine(min_count=60)
        assert any("4711" in str(error) for error in running.errors)
    told = [
        str(heard.value),
        *(str(vars(record)["facts"]) for record in caplog.records if "facts" in vars(record)),
    ]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "hub").iterdir())
    assert "patient" not in "".join(told) and b"patient" not in stored


def test_a_site_that_runs_twice_is_told_so(tmp_path, caplog):
    def causes():
        return [vars(r)["facts"]["cause"] for r in caplog.records if r.msg == "disconnected"]

    with Running(tmp_path) as running:
        running.start_site("a")
        running.start_site("a", name="twin")
        assert "running twice" in until(causes)[0]


def test_remarks_go_to_a_private_file_and_not_to_the_log(tmp_path, caplog):
    Remarks(tmp_path).tell_error(InputError("id \x1b4711 twice", public="an id twice"))
    file = tmp_path / "remarks.txt"
    assert "id \\x1b4711 twice" in file.read_text() and file.stat().st_mode & 0o077 == 0
    assert [record.facts for record in caplog.records] == [{"see": file}]
