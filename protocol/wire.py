"""Messages as bytes. A request is MessagePack; a reply is one byte of status, then its body."""

from typing import TypeVar

from msgspec import msgpack

from .errors import HardwonError, Unavailable

T = TypeVar("T")

_DONE, _FAILED, _UNAVAILABLE = b"+", b"-", b"?"

encode = msgpack.encode


def done(value: object) -> bytes:
    return _DONE + encode(value)


def failed(error: HardwonError) -> bytes:
    return (_UNAVAILABLE if isinstance(error, Unavailable) else _FAILED) + str(error).encode()


def decode_reply(reply: bytes, expected: type[T]) -> T:
    status, body = reply[:1], reply[1:]
    if status == _DONE:
        return msgpack.decode(body, type=expected)
    raise (Unavailable if status == _UNAVAILABLE else HardwonError)(body.decode())
