"""Messages as bytes. A request is MessagePack; a reply is one byte of status, then its body."""

from typing import TypeVar

from msgspec import DecodeError, msgpack

from .errors import HardwonError, Unavailable

T = TypeVar("T")

_DONE, _FAILED, _UNAVAILABLE = b"+", b"-", b"?"

UNREADABLE = (DecodeError, UnicodeError, RecursionError)

encode = msgpack.encode


def decode(decoder: msgpack.Decoder[T], data: bytes) -> T:
    try:
        return decoder.decode(data)
    except UNREADABLE as error:
        raise _not_understood("request", error) from None


def done(value: object) -> bytes:
    return _DONE + encode(value)


def failed(error: HardwonError) -> bytes:
    return (_UNAVAILABLE if isinstance(error, Unavailable) else _FAILED) + str(error).encode()


def decode_reply(reply: bytes, expected: type[T]) -> T:
    status, body = reply[:1], reply[1:]
    try:
        if status == _DONE:
            return msgpack.decode(body, type=expected)
        raise (Unavailable if status == _UNAVAILABLE else HardwonError)(body.decode())
    except UNREADABLE as error:
        raise _not_understood("reply", error) from None


def _not_understood(what: str, error: Exception) -> HardwonError:
    remedy = "If you have two versions of Hardwon, run `hardwon install` with the newer."
    return HardwonError(f"The {what} was not understood ({error}). {remedy}")
