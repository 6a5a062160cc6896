"""Opens zip entries with ISA-L, which inflates and checks them several times as fast as zlib does."""

import io
import struct
import zipfile
from typing import IO, Any, cast

from isal import igzip

_GZIP_HEADER = b"\x1f\x8b\x08" + bytes(7)
_LOCAL_HEADER = struct.Struct("<26xHH")
"""The fixed part of an entry's header, which ends with the lengths of the two parts that follow it."""
_ENCRYPTED = 1


def open_entry(archive: IO[bytes], name: str) -> IO[bytes]:
    """The content of a zip's entry. Its checksum and length are checked when its end is read."""
    listing = zipfile.ZipFile(archive)
    entry = listing.getinfo(name)
    if entry.compress_type != zipfile.ZIP_DEFLATED or entry.flag_bits & _ENCRYPTED:
        return listing.open(entry)
    archive.seek(entry.header_offset)
    header = archive.read(_LOCAL_HEADER.size)
    if len(header) < _LOCAL_HEADER.size:
        raise zipfile.BadZipFile("an entry lies past the end")
    archive.seek(sum(_LOCAL_HEADER.unpack(header)), io.SEEK_CUR)
    return open_gzip(cast(IO[bytes], _AsGzip(archive, entry)))


def open_gzip(stream: IO[bytes]) -> IO[bytes]:
    return cast(IO[bytes], igzip.open(stream))


class _AsGzip(io.RawIOBase):
    """A deflated entry is a gzip file without its header and trailer. zipfile takes no other inflater."""

    def __init__(self, archive: IO[bytes], entry: zipfile.ZipInfo) -> None:
        self._archive = archive
        self._unread = entry.compress_size
        self._header = io.BytesIO(_GZIP_HEADER)
        self._trailer = io.BytesIO(struct.pack("<II", entry.CRC, entry.file_size % 2**32))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._header.readinto(buffer):
            return size
        if not self._unread:
            return self._trailer.readinto(buffer)
        size = self._archive.readinto(memoryview(buffer)[: self._unread])  # type: ignore[attr-defined]
        self._unread -= size
        return int(size)
