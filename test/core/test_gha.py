import numpy as np
import pytest

from placerec_ros.core.gha import GHA

SPREADS = 0.75 ** np.arange(30)


@pytest.fixture(scope="module")
def samples():
    random = np.random.default_rng(0)
    axes, _ = np.linalg.qr(random.standard_normal((30, 30)))
    return (5 + random.standard_normal((4000, 30)) * SPREADS @ axes).astype(np.float32)


def exact_pca(samples, count):
    _, singular, axes = np.linalg.svd(samples - samples.mean(axis=0), full_matrices=False)
    return axes[:count], singular[:count] ** 2 / len(samples)


def agreement(weights, axes):
    return np.abs((weights * axes).sum(axis=1))


def test_fit_finds_the_exact_components_in_order(samples):
    axes, variances = exact_pca(samples, 10)
    basis = GHA(10, passes=10).fit(samples).basis(samples)
    assert agreement(basis.components, axes).min() > 0.99
    np.testing.assert_allclose(basis.variances, variances, rtol=0.05)


def test_partial_fit_converges_on_a_stream(samples):
    net = GHA(5)
    for batch in np.split(np.tile(samples, (5, 1)), 100):
        net.partial_fit(batch)
    assert agreement(net.weights, exact_pca(samples, 5)[0]).min() > 0.99


def test_transform_centres_and_decorrelates(samples):
    coefficients = GHA(5, passes=10).fit(samples).transform(samples)
    np.testing.assert_allclose(coefficients.mean(axis=0), 0, atol=1e-3)
    np.testing.assert_allclose(np.corrcoef(coefficients.T), np.eye(5), atol=0.1)


def test_the_rate_suits_any_scale_of_input(samples):
    small, large = (GHA(5, passes=5).fit(samples * scale).weights for scale in (1e-3, 1e3))
    assert agreement(small, large).min() > 0.999


def test_resuming_keeps_each_component_and_its_sign(samples):
    first = GHA(5, passes=10).fit(samples).basis(samples)
    second = GHA(5, passes=5, seed=1).resume(first).fit(samples)
    assert (first.components * second.weights).sum(axis=1).min() > 0.99


def test_samples_without_variance_leave_finite_weights():
    assert np.isfinite(GHA(3, passes=5).fit(np.ones((4, 8), np.float32)).weights).all()
