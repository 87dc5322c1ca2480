import subprocess
import sys
from pathlib import Path

import pytest

from ppdm_mpc.errors import InputError, PpdmError
from ppdm_mpc.net import channels
from ppdm_mpc.net.wire import error_of, failure_of

ROOT = Path(__file__).parents[2]


def test_the_generated_code_is_that_of_the_proto_file(tmp_path):
    subprocess.run([sys.executable, ROOT / "protos" / "generate.py", tmp_path], check=True)
    made = [path.relative_to(tmp_path) for path in tmp_path.rglob("*_pb2*")]
    assert len(made) == 2
    for path in made:
        assert (tmp_path / path).read_text() == (ROOT / path).read_text()


def test_only_the_public_part_of_an_error_crosses_the_wire():
    failure = failure_of(InputError("id 4711 is repeated", public="an id is repeated \udcff"))
    heard = error_of(failure.exit_code, failure.message)
    assert (type(heard), str(heard)) == (InputError, "an id is repeated ?")


def test_the_text_of_a_foreign_error_never_crosses_the_wire():
    failure = failure_of(KeyError("patient 4711"))
    assert "4711" not in failure.message and "KeyError" in failure.message
    assert type(error_of(99, "from a later version")) is PpdmError


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        *[(h, True) for h in ("localhost", "LocalHost.", "a.localhost", "127.9.0.1", "[::1]")],
        *[(h, False) for h in ("localhost.example", "notlocalhost", "10.0.0.1", "[::2]")],
    ],
)
def test_loopback_is_recognised(host, expected):
    assert channels.is_loopback(f"{host}:7443") is expected


def test_pings_keep_an_idle_link_open_and_are_never_too_many_for_the_server():
    client = dict(channels.Route("localhost:1", "", "", "", b"")._options())
    least = dict(channels.SERVER_OPTIONS)["grpc.http2.min_ping_interval_without_data_ms"]
    assert 2 * least <= client["grpc.keepalive_time_ms"] < 4 * 60_000
    assert client["grpc.http2.max_pings_without_data"] == 0
