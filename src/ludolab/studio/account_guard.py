"""Refuses the machine's other user accounts without a login. Linux lists the owner of every socket."""

import asyncio
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

from uvicorn.protocols.http.h11_impl import H11Protocol

Address = tuple[str, int]

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_MAPPED = f"{int.from_bytes(bytes([0, 0, 255, 255]), sys.byteorder):024X}"  # starts an IPv4 address in tcp6
_ROOT = 0
_NOWHERE = ("0.0.0.0", 0)  # the far end of a socket that listens
_REFUSAL = (
    b"HTTP/1.1 403 Forbidden\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
    b"This studio answers only the account that started it.\n"
)


def protocol_for(listener: socket.socket) -> type[H11Protocol]:
    """An HTTP protocol that serves only this account, if the system lists the owners of sockets."""
    is_listed = any(account == os.geteuid() for account in _accounts(listener.getsockname(), _NOWHERE))
    return _OwnAccountOnly if is_listed else H11Protocol


class _OwnAccountOnly(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        theirs, ours = map(transport.get_extra_info, ("peername", "sockname"))
        if not theirs or not any(account in (os.geteuid(), _ROOT) for account in _accounts(theirs, ours)):
            transport.write(_REFUSAL)
            transport.close()


def _accounts(near: Address, far: Address) -> Iterator[int]:
    """The owner of the socket between these addresses. A closed socket has no inode and no owner."""
    ends = _as_listed(near), _as_listed(far)
    for table in filter(Path.exists, _TABLES * 2):  # a reading can miss a row while others come and go
        for row in map(str.split, table.read_text().splitlines()[1:]):
            local, remote, account, inode = row[1], row[2], row[7], row[9]
            if (local.removeprefix(_MAPPED), remote.removeprefix(_MAPPED)) == ends and inode != "0":
                yield int(account)


def _as_listed(address: Address) -> str:
    return f"{int.from_bytes(socket.inet_aton(address[0]), sys.byteorder):08X}:{address[1]:04X}"
