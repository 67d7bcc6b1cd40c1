import numpy as np
import pytest
from scipy import sparse
from support import noise

from scca import arrays
from scca.arrays.prepared import EVERY, Prepared

VALUES, OTHER = noise(0, 20, 30)


@pytest.fixture(params=["lazy", "held"])
def table(request, monkeypatch):
    monkeypatch.setattr(arrays, "BLOCK_CELLS", 100)
    lazy = Prepared(VALUES.shape, lambda features: VALUES[:, features])
    return lazy if request.param == "lazy" else lazy.held()


@pytest.mark.parametrize(
    "weights", [OTHER.T, OTHER[0], np.eye(30)[:, :2], sparse.eye_array(30).tocsc()[:, 3:9]]
)
def test_times_is_the_product(table, weights):
    np.testing.assert_allclose(table.times(weights), VALUES @ weights)


def test_the_other_products_equal_their_formulas(table):
    np.testing.assert_allclose(table.transposed_times(OTHER), VALUES.T @ OTHER)
    np.testing.assert_allclose(table.row_products(), VALUES @ VALUES.T)
    np.testing.assert_allclose(table.squared_lengths(), (VALUES**2).sum(axis=0))


def test_chosen_rows_are_centred_on_themselves(table):
    found = table.centred(np.arange(20) % 2 == 0).columns(EVERY)
    np.testing.assert_allclose(found, VALUES[::2] - VALUES[::2].mean(axis=0))
