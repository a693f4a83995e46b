import pytest


@pytest.fixture
def write(tmp_path):
    """Write text to a file byte for byte, and give its path."""

    def write(text, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(text.encode())
        return path

    return write
