"""Multipart forms that are sent as they are read, so that a stack is never copied into memory."""

import io
import json
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

File: TypeAlias = NDArray[Any] | str | os.PathLike[str]
Files: TypeAlias = File | Sequence[File]

_CHUNK = 1 << 20
_FILE_FIELDS = {"images", "image", "probability", "template", "scribbles", "truth", "labels"}
_JSON_FIELDS = {"points", "edits", "metadata"}
_COMMA_FIELDS = {"crop", "spacing"}


class Form:
    """Iterating gives the body, and can be done again for a retry."""

    def __init__(self, fields: Mapping[str, object]) -> None:
        boundary = uuid.uuid4().hex
        self._pieces: list[bytes | Path | NDArray[Any]] = []
        for name, value in fields.items():
            head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"'
            if value is None:
                continue
            if name in _FILE_FIELDS:
                for file in _each_file(name, value):
                    self._add_file(head, name, file)
            else:
                self._pieces += [
                    f"{head}\r\n\r\n{text}\r\n".encode() for text in _texts(name, value)
                ]
        self._pieces.append(f"--{boundary}--\r\n".encode())
        self.headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(sum(map(_size, self._pieces))),
        }

    def _add_file(self, head: str, field: str, file: Path | NDArray[Any]) -> None:
        name = file.name if isinstance(file, Path) else f"{field}.npy"
        name = name.translate({ord(sign): f"%{ord(sign):02X}" for sign in '"\\\r\n'})
        start = f'{head}; filename="{name}"\r\n\r\n'.encode(errors="replace")
        self._pieces += [start if isinstance(file, Path) else start + _header(file), file, b"\r\n"]

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._pieces:
            if isinstance(piece, bytes):
                yield piece
            elif isinstance(piece, Path):
                with piece.open("rb") as file:
                    while chunk := file.read(_CHUNK):
                        yield chunk
            else:
                rows = max(1, _CHUNK * len(piece) // piece.nbytes)
                for first in range(0, len(piece), rows):
                    yield piece[first : first + rows].tobytes()


def _each_file(field: str, value: object) -> list[Path | NDArray[Any]]:
    if isinstance(value, str | os.PathLike):
        if Path(value).is_dir():
            raise IsADirectoryError(f"`{field}` is the directory {value}; pass a list of its files")
        return [Path(value)]
    if isinstance(value, list | tuple):
        return [file for item in value for file in _each_file(field, item)]
    array = np.asarray(value)
    if array.ndim < 2 or array.size == 0 or array.dtype.kind not in "biuf":
        raise TypeError(f"`{field}` takes paths, or arrays of numbers with rows and columns")
    return [array]


def _header(array: NDArray[Any]) -> bytes:
    fields = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def _texts(field: str, value: object) -> list[str]:
    if field in _JSON_FIELDS:
        return [json.dumps(value, default=_plain)]
    texts = [str(item) for item in np.atleast_1d(np.asarray(value, dtype=object))]
    return [",".join(texts)] if field in _COMMA_FIELDS else texts


def _size(piece: bytes | Path | NDArray[Any]) -> int:
    if isinstance(piece, bytes):
        return len(piece)
    return piece.stat().st_size if isinstance(piece, Path) else piece.nbytes


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{value!r} cannot be sent as JSON")
