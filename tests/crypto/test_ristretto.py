import os
import subprocess
import sys

import pytest

from ppdm_mpc.crypto import ristretto
from ppdm_mpc.errors import PeerError


def test_the_group_has_the_stated_order_and_its_operations_agree():
    base = ristretto.multiply_base(1)
    assert base.hex().startswith("e2f2ae0a6abc4e71")  # the generator of RFC 9496
    assert ristretto.multiply(ristretto.ORDER - 1, [base]) == [ristretto.subtract(bytes(32), base)]
    seven, three, four = map(ristretto.multiply_base, (7, 3, 4))
    assert ristretto.subtract(seven, three) == four


def test_many_points_keep_their_order_across_the_cores():
    points = ristretto.hash_to_points(b"test", [bytes([i % 250]) for i in range(600)])
    products = ristretto.multiply(12345, points)
    assert products[:250] == products[250:500]
    assert len(set(products)) == 250
    assert products[599] == ristretto.multiply(12345, [points[99]])[0]


def test_a_domain_cannot_run_into_its_message():
    assert ristretto.hash_to_points(b"ab", [b"c"]) != ristretto.hash_to_points(b"a", [b"bc"])


@pytest.mark.parametrize("point", [bytes(32), b"\xff" * 32, b"\x01" + bytes(31), b"short"])
def test_the_identity_and_non_points_are_refused(point):
    with pytest.raises(PeerError, match="not a usable"):
        ristretto.multiply(3, [point])


def test_loading_the_library_leaves_no_file_behind(tmp_path):
    code = "from ppdm_mpc.crypto import ristretto; ristretto.multiply_base(1)"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"TMPDIR": tmp_path}, check=True)
    assert not list(tmp_path.iterdir())
