import math

import pytest

from experiments import linear, portfolios


def test_eg_wins_on_sparse_targets_where_gd_meets_its_bound():
    for d in (16, 128):
        gd, eg = linear.sparse_targets(d)
        assert gd == pytest.approx(1.5 * d, rel=1e-3)
        assert eg < min(gd, 3**2 * math.log(2 * d))


def test_hadamard_rows_and_the_dense_reversal():
    assert linear.hadamard_rows() == pytest.approx([128, 5.2], abs=0.05)
    assert linear.dense_reversal() == pytest.approx([32, 843], abs=0.5)


def test_the_perceptrons_mistakes_grow_faster_than_winnows():
    (perceptron, winnow), (wider_perceptron, wider_winnow) = (
        linear.mistakes(32),
        linear.mistakes(512),
    )
    assert wider_perceptron > 8 * perceptron
    assert wider_winnow < 2.5 * winnow


def test_depth_two_learns_what_one_neuron_cannot():
    loss, bound, neuron = linear.depth_two()
    assert loss < bound < neuron


@pytest.mark.parametrize(("stocks", "expected"), portfolios.EXPECTED.items())
def test_nyse_wealth(data, stocks, expected):
    assert portfolios.wealth(data, stocks)[: len(expected)] == pytest.approx(expected, abs=0.0051)
