"""A saved file as a container: a zip of `run.json` and NumPy arrays, with no pickles."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from tdtui.core.errors import BadInput, printable
from tdtui.core.files import naming
from tdtui.core.outputs import Output
from tdtui.storage.format import NAME, VERSION, Heading

H = TypeVar("H", bound=Heading)
Arrays = dict[str, NDArray[Any]]

_DESCRIPTION = "run.json"
_MOST_BYTES, _MOST_DESCRIPTION_BYTES = 2_000_000_000, 100_000_000
_ARRAY_HEADER_BYTES = 1024
"""No array's header is longer."""


def damaged(what: str) -> BadInput:
    return BadInput(f"it is damaged: {printable(what)[:200]}")


def insist(holds: object, what: str) -> None:
    if not holds:
        raise damaged(what)


def write_archive(output: Output, description: Heading, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write a saved file, or raise BadInput if it would be one that could not be opened."""
    with output.open() as file:
        _write(file, description, arrays, zipfile.ZIP_DEFLATED)


def archive_bytes(description: Heading, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Return what the saved file would hold, but not compressed, for it is soon read again."""
    file = BytesIO()
    _write(file, description, arrays, zipfile.ZIP_STORED)
    return file.getvalue()


def _write(
    file: IO[bytes], description: Heading, arrays: Mapping[str, NDArray[Any]], compression: int
) -> None:
    text = msgspec.json.encode(description)
    _check_size(len(text), sum(array.nbytes + _ARRAY_HEADER_BYTES for array in arrays.values()))
    with _unpacking():
        msgspec.json.decode(text, type=type(description))
    with zipfile.ZipFile(file, "w", compression, compresslevel=1) as zip_:
        zip_.writestr(_DESCRIPTION, text)
        for name, array in arrays.items():
            with zip_.open(f"{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def _check_size(description: int, arrays: int) -> None:
    if description + arrays > _MOST_BYTES or description > _MOST_DESCRIPTION_BYTES:
        raise BadInput(f"the run is too large: unpacked, it may have {_MOST_BYTES:,} bytes")


class Archive:
    """A saved file, open for reading. It gives only arrays of the type and shape asked for."""

    def __init__(self, zip_: zipfile.ZipFile) -> None:
        self._zip, self._sizes = zip_, {info.filename: info.file_size for info in zip_.infolist()}
        if _DESCRIPTION not in self._sizes:
            raise BadInput("it is not a saved run")
        description = self._sizes[_DESCRIPTION]
        _check_size(description, sum(self._sizes.values()) - description)

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._sizes

    def description(self, kind: type[H]) -> H:
        with _unpacking():
            text = self._zip.read(_DESCRIPTION)
            heading = msgspec.json.decode(text, type=Heading)
        if heading.format != NAME:
            raise BadInput("it is not a saved run")
        if heading.version > VERSION:
            raise BadInput(
                f"a newer tdtui saved it, in format {heading.version}, and this one reads up to "
                f"{VERSION}; open it with the one that saved it"
            )
        with _unpacking():
            return msgspec.json.decode(text, type=kind)

    def array(self, name: str, dtype: DTypeLike, shape: tuple[int | None, ...]) -> NDArray[Any]:
        """Return an array that must have this type and shape. None stands for any size."""
        insist(name in self, f"{name} is missing")
        with _unpacking(), self._zip.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            insist(not member.read(1), f"{name} is too long")  # Reading on checks the checksum.
        sizes = zip(array.shape, shape, strict=False)
        fits = array.ndim == len(shape) and all(wanted in (None, size) for size, wanted in sizes)
        insist(fits and np.can_cast(array.dtype, dtype, "equiv"), f"{name} has the wrong form")
        return np.array(array, dtype, order="C")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with naming(path), path.open("rb") as file, read_archive(file) as archive:
        yield archive


@contextmanager
def read_archive(file: IO[bytes]) -> Iterator[Archive]:
    if file.read(2) != b"PK":
        raise BadInput("it is not a saved run")
    with _unpacking():
        zip_ = zipfile.ZipFile(file)
    with zip_:
        yield Archive(zip_)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except Exception as error:  # Spoilt bytes bring errors of a dozen kinds from these libraries.
        raise damaged(str(error) or type(error).__name__) from None
