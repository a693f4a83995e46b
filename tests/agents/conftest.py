import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="package")
def one_blas_thread():
    """The twins' many small solves are several times slower on a pool of threads."""
    with threadpool_limits(1):
        yield
