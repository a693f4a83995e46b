import pytest

from .helpers import count_simulated


@pytest.fixture
def simulated(monkeypatch):
    return count_simulated(monkeypatch)
