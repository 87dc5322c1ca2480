import numpy as np
import pytest
from scipy import stats

from ppdm_mpc.crypto.streams import Stream
from ppdm_mpc.errors import LimitError
from ppdm_mpc.privacy import noise

KEY = bytes(range(32))
DENSITIES = {
    noise.laplace: lambda x, scale: np.exp(-np.abs(x) / scale),
    noise.gaussian: lambda x, scale: np.exp(-((x / scale) ** 2) / 2),
}


@pytest.mark.parametrize("scale", [1, 2, 7, 50])
@pytest.mark.parametrize("sample", DENSITIES)
def test_each_integer_comes_up_as_often_as_it_should(sample, scale):
    drawn, values = sample(Stream(KEY), scale, 400_000), np.arange(-40 * scale, 40 * scale + 1)
    expected = DENSITIES[sample](values, scale)
    expected *= len(drawn) / expected.sum()
    seen, common = np.bincount(drawn - values[0], minlength=len(values)), expected >= 10
    pooled = [np.append(side[common], side[~common].sum()) for side in (seen, expected)]
    assert stats.chisquare(*pooled).pvalue > 1e-3


@pytest.mark.parametrize("scale", [10**6 + 3, noise.MOST_SCALE - 1])
@pytest.mark.parametrize(("sample", "law"), [(noise.laplace, "laplace"), (noise.gaussian, "norm")])
def test_wide_noise_has_its_shape_and_no_gaps_in_its_low_bits(sample, law, scale):
    drawn = sample(Stream(KEY), scale, 100_000)
    assert stats.kstest(drawn / scale, law).pvalue > 1e-3
    assert stats.chisquare(np.bincount(drawn & 255)).pvalue > 1e-3


@pytest.mark.parametrize("sample", DENSITIES)
def test_running_out_of_words_changes_no_draw(sample, monkeypatch):
    whole = sample(Stream(KEY), 9, 300)
    monkeypatch.setattr(noise, "_MOST_WORDS", 3)
    assert np.array_equal(sample(Stream(KEY), 9, 300), whole)


@pytest.mark.parametrize("sample", DENSITIES)
def test_the_samplers_agree_with_opendp(sample):
    dp = pytest.importorskip("opendp.prelude")
    dp.enable_features("contrib")
    make, metric = {
        noise.laplace: (dp.m.make_laplace, dp.l1_distance),
        noise.gaussian: (dp.m.make_gaussian, dp.l2_distance),
    }[sample]
    theirs = make(dp.vector_domain(dp.atom_domain(T=int)), metric(T=int), scale=3.0)([0] * 10_000)
    table = [
        np.bincount(np.clip(drawn, -7, 7) + 7) for drawn in (theirs, sample(Stream(KEY), 3, 10**5))
    ]
    assert stats.chi2_contingency(table).pvalue > 1e-9  # OpenDP cannot be seeded


def test_noise_too_wide_for_the_ring_is_refused():
    with pytest.raises(LimitError, match="--epsilon"):
        noise.laplace(Stream(KEY), noise.MOST_SCALE + 1, 1)
