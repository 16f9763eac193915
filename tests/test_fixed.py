import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocketsv import cost, fixed


@pytest.mark.parametrize(("limit", "terms"), [(127, 1024), (1 << 19, 65)])
def test_products_equal_int64_even_at_the_bound(limit, terms):
    rng = np.random.default_rng(0)
    left, right = (
        rng.integers(-limit, limit + 1, (40, terms)),
        rng.integers(-limit, limit + 1, (terms, 30)),
    )
    left[0], right[:, 0] = limit, limit
    assert np.array_equal(
        fixed.product(left, right, terms * limit**2).astype(np.int64), left @ right
    )


def test_a_product_that_no_float_can_carry_is_refused():
    with pytest.raises(OverflowError):
        fixed.product(np.ones((1, 1)), np.ones((1, 1)), 1 << 53)


def test_products_are_counted_from_their_shapes():
    with cost.counting() as work:
        fixed.product(np.ones((3, 5)), np.ones((5, 7)), 5)
    assert sum(work) == 3 * 5 * 7


def test_logarithm_over_its_range():
    values = np.concatenate((np.arange(1, 1 << 17), 7 ** np.arange(1, 18)))
    assert np.abs(fixed.ln_q16(values) / 65536 - np.log(values)).max() < 0.001


def test_decay_and_sigmoid_over_their_ranges():
    values = np.arange(8000)
    assert np.abs(fixed.decay_q15(values) / 32768 - np.exp(-values / 256)).max() < 2e-5
    logits = np.arange(-4000, 4000)
    assert np.abs(fixed.sigmoid_q8(logits) - 256 / (1 + np.exp(-logits / 256))).max() < 1.01


def test_no_table_entry_is_near_a_rounding_tie():
    exact = np.concatenate(
        (
            np.log((np.arange(1024, 2048) + 0.5) / 2048) * 65536,
            np.exp(np.arange(3072) / -256) * 32768,
        )
    )
    assert np.abs(exact % 1 - 0.5).min() > 1e-6


@given(st.lists(st.integers(-(1 << 20), 1 << 20), min_size=1, max_size=40))
def test_log_sum(logs_q8):
    expected = np.logaddexp.reduce(np.array(logs_q8) / 256)
    assert fixed.log_sum_q8(np.array(logs_q8)[:, None])[0] / 256 == pytest.approx(
        expected, abs=0.005
    )


@given(st.integers(0, (1 << 26) - 1))
def test_square_root_rounds_down(root):
    assert fixed.square_root(np.array([root**2, (root + 1) ** 2 - 1])).tolist() == [root, root]


def test_rescale_keeps_the_direction():
    vectors = np.random.default_rng(0).integers(-127, 128, (50, 32))
    expected = 200 * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert np.abs(fixed.rescale(vectors, 200) - expected).max() < 0.8
    assert not fixed.rescale(np.zeros((1, 32)), 200).any()
