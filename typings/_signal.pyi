"""The built-in module behind `signal`, which the hook client uses to spare the import of `enum`."""

from collections.abc import Callable

SIGALRM: int
ITIMER_REAL: int

def signal(number: int, handler: Callable[..., object], /) -> object: ...
def setitimer(which: int, seconds: float, /) -> object: ...
