"""Unfinished runs as a stream of bytes, and back.

Each run is a heading, then its row, then its curves so far.
"""

import functools
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..kernels.array_types import Ints
from ..kernels.compiler.fingerprint import fingerprint
from ..kernels.compiler.rows import Layout, Template
from .cohort import Cohort

_HEADING = struct.Struct("<q32sqq")  # its id, its kernel's signature, its steps, its size in words
_BLOCK = 2**17  # words
Words = NDArray[np.uint64]


class Mismatch(ValueError):
    """The stream does not hold these runs as this kernel would have left them."""


def write(cohorts: Sequence[Cohort], ids: Ints, stream: BinaryIO) -> None:
    """Write the runs that have begun. ``ids`` are by position."""
    for cohort in cohorts:
        for number, signature, _, pieces in _runs(cohort, cohort.begun()):
            size = sum(map(len, pieces))
            stream.write(
                _HEADING.pack(ids[cohort.positions[number]], signature, cohort.steps, size)
            )
            for piece in pieces:
                stream.write(piece.data)


def read(cohorts: Sequence[Cohort], ids: Ints, stream: BinaryIO) -> None:
    """Bring every run of these new cohorts to where it was. Others in the stream are passed by."""
    due = {
        int(ids[cohort.positions[number]]): (cohort, signature, template, pieces)
        for cohort in cohorts
        for number, signature, template, pieces in _runs(cohort, np.arange(cohort.unfinished))
    }
    while due:
        run, saved_signature, steps, size = _HEADING.unpack(_take(stream, _HEADING.size))
        if run not in due:
            for first in range(0, size, _BLOCK):
                _take(stream, 8 * min(_BLOCK, size - first))
            continue
        cohort, signature, template, pieces = due.pop(run)
        if saved_signature != signature or not cohort.resume_at(steps):
            raise Mismatch
        row, slots = pieces[0], list(template.plans)
        addresses = row[slots]
        for piece in pieces:
            _fill(piece, stream)
        row[slots] = addresses


def _runs(cohort: Cohort, numbers: Ints) -> Iterator[tuple[int, bytes, Template, list[Words]]]:
    """Each run's number, its signature, its template, and views of all that it has written."""
    kernel, curves = _kernel(cohort.stepping, cohort.layout), cohort.recorded.view(np.uint64)
    rising = iter(numbers := np.sort(numbers))
    for rows, among in cohort.by_rows(numbers):
        template = rows.template
        shapes = [tuple(map(int, plan.shape)) for plan in template.plans.values()]
        signature = fingerprint(kernel, str((template.nbytes, shapes, curves.shape[::2]))).encode()
        for row, number in zip(among, rising, strict=False):
            pieces = [rows.memory[row].view(np.uint64), *curves[:, number]]
            yield number, signature, template, pieces


@functools.cache
def _kernel(stepping: Callable[..., Any], layout: Layout) -> str:
    return fingerprint(stepping, layout)


def _fill(target: Words, stream: BinaryIO) -> None:
    """Only what differs is written, so that zeros which were never touched still take no memory."""
    for first in range(0, len(target), _BLOCK):
        block = target[first : first + _BLOCK]
        saved = np.frombuffer(_take(stream, block.nbytes), np.uint64)
        np.copyto(block, saved, where=block != saved)


def _take(stream: BinaryIO, size: int) -> bytes:
    if len(content := stream.read(size)) < size:
        raise Mismatch
    return content
