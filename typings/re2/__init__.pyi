"""The part of google-re2 that Hardwon uses. The package has no types of its own."""

from collections.abc import Iterator

class Options:
    class Encoding:
        LATIN1: Options.Encoding

    case_sensitive: bool
    encoding: Encoding
    literal: bool
    never_capture: bool
    log_errors: bool
    max_mem: int

class _Match:
    def span(self, group: int = 0) -> tuple[int, int]: ...

class _Regexp:
    groups: int
    def search(self, text: bytes) -> _Match | None: ...
    def finditer(self, text: bytes) -> Iterator[_Match]: ...

class Set:
    @classmethod
    def SearchSet(cls, options: Options) -> Set: ...
    def Add(self, pattern: bytes) -> int: ...
    def Compile(self) -> None: ...
    def Match(self, text: bytes) -> list[int] | None: ...

def compile(pattern: bytes, options: Options) -> _Regexp: ...
