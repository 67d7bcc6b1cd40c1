import pytest
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """The tests run side by side already."""
    with threadpool_limits(1):
        yield
