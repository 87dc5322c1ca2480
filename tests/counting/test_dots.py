import numpy as np
import pytest

from ppdm_mpc.counting import dots


@pytest.mark.parametrize("dtype", [np.uint16, np.uint64])
@pytest.mark.parametrize("length", [0, 1, 2048, 5000])
def test_sparse_and_dense_vectors_wrap_as_numpy_does(dtype, length, monkeypatch):
    monkeypatch.setattr(dots, "_WORTH_THREADS", 1e5)
    rng = np.random.default_rng(length)
    xs, ys = rng.integers(np.iinfo(dtype).max, size=(2, 70, length), dtype=dtype)
    xs *= rng.random(xs.shape) < np.geomspace(0.001, 1, 70)[:, None]
    left, right = rng.integers(70, size=(2, 600), dtype=np.int32)
    for order in (np.arange(600), dots.tiled_order(left, right)):
        wanted = (xs[left[order]] * ys[right[order]]).sum(axis=1, dtype=dtype)
        assert (dots.dots(xs, ys, left[order], right[order]) == wanted).all()
