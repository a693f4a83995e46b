import signal

import pytest

from .helpers import count_simulated


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the tests that send one would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def simulated(monkeypatch):
    return count_simulated(monkeypatch)
