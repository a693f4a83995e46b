"""The benchmark of the serial share can tell who holds the GIL."""

import os
import time
import zlib

import pytest

from bench import serial
from fastrl.interrupts import in_background

pytestmark = pytest.mark.skipif(os.name != "posix", reason="POSIX timers")


def commonest_sample(work):
    with serial.sampling() as counts:
        deadline = time.monotonic() + 60
        while counts.sum() < 30 and time.monotonic() < deadline:
            work()
    return counts.argmax()


def test_samples_tell_python_from_a_library_in_either_thread():
    content = bytes(2**25)
    assert commonest_sample(lambda: sum(range(10**5))) == 0
    assert commonest_sample(lambda: zlib.crc32(content)) == 1
    assert commonest_sample(lambda: in_background(lambda: zlib.crc32(content)).result()) == 2
