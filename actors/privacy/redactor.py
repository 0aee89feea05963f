"""Replace secrets by a mark. RE2 keeps the time linear, whatever the text."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence

import re2

from ...protocol.errors import HardwonError
from ...protocol.text import plain
from .rules import Rule

log = logging.getLogger(__name__)

MARK = "[redacted]"
DROPPED = "[text dropped by the redactor]"

_MOST_ECHOES = 20


def _options(*, keywords: bool, groups: bool = True) -> re2.Options:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # Secrets are ASCII, and this compiles faster.
    options.literal, options.case_sensitive, options.log_errors = keywords, not keywords, False
    options.never_capture = not groups
    return options


def _is_everywhere(keyword: str) -> bool:
    """Such as "al", which would rule out hardly any text."""
    return len(keyword.encode()) <= 2


class Redactor:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._compiled: dict[int, re2._Regexp] = {}  # pyright: ignore[reportPrivateUsage]
        self._always = {
            n for n, r in enumerate(rules) if all(_is_everywhere(k) for k in r.keywords)
        }
        # One search for all of them, as a search costs more to begin than to carry out.
        any_of_them = "|".join(f"(?:{rules[number].pattern})" for number in sorted(self._always))
        self._any_of_them = re2.compile(
            any_of_them.encode(), _options(keywords=False, groups=False)
        )
        by_keyword: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            for keyword in rule.keywords if number not in self._always else ():
                by_keyword[keyword].append(number)
        self._rules_of_keyword = list(by_keyword.values())
        self._keywords = re2.Set.SearchSet(_options(keywords=True))
        for keyword in by_keyword:
            self._keywords.Add(keyword.encode())
        self._keywords.Compile()

    def redact(self, *texts: str, keep_lines: bool = False) -> list[str]:
        """Redact texts that belong together: a secret found in one is also taken from the rest."""
        try:
            return self._redact([text.encode() for text in texts], keep_lines)
        except Exception as error:
            log.error("redaction failed (%s); the text is dropped", type(error).__name__)
            return [text and DROPPED for text in texts]

    def clean(self, *texts: str) -> list[str]:
        """For what a person or an agent hands in, who can be told if it is not taken."""
        cleaned = self.redact(*(plain(text).strip() for text in texts))
        if DROPPED in cleaned:
            raise HardwonError("Nothing was stored, because redaction failed. See hardwon.log.")
        return cleaned

    def _redact(self, texts: list[bytes], keep_lines: bool) -> list[str]:
        spans = [sorted(self._spans(text)) if text else [] for text in texts]
        if not any(spans):
            return [text.decode() for text in texts]
        secrets = {
            text[a:b].strip(b"\"'")
            for text, found in zip(texts, spans, strict=True)
            for a, b in found
        }
        texts = [
            _replace(text, found, keep_lines) for text, found in zip(texts, spans, strict=True)
        ]
        # A password such as "postgres" is also an ordinary word, and stays where it is one.
        echoes = [secret for secret in secrets if len(secret) >= 8 and not secret.isalpha()]
        for secret in sorted(echoes, key=len, reverse=True)[:_MOST_ECHOES]:
            texts = [text.replace(secret, MARK.encode()) for text in texts]
        return [text.decode(errors="replace") for text in texts]

    def _spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        hits = self._keywords.Match(text) or ()
        always = self._always if self._any_of_them.search(text) else set[int]()
        for number in always.union(*(self._rules_of_keyword[hit] for hit in hits)):
            rule = self._rules[number]
            if not (pattern := self._compiled.get(number)):
                pattern = re2.compile(rule.pattern.encode(), _options(keywords=False))
                self._compiled[number] = pattern
            groups = [rule.group] if rule.group else [*range(1, pattern.groups + 1), 0]
            for match in pattern.finditer(text):
                start, end = next((s for s in map(match.span, groups) if s[0] < s[1]), (0, 0))
                if start < end and rule.accepts(text[start:end].decode(errors="replace")):
                    yield start, end


def _replace(text: bytes, spans: list[tuple[int, int]], keep_lines: bool) -> bytes:
    pieces: list[bytes] = []
    done = 0
    for start, end in spans:
        if start >= done:
            pieces += [text[done:start], MARK.encode()]
        if keep_lines:
            pieces.append(b"\n" * text.count(b"\n", max(start, done), end))
        done = max(done, end)
    return b"".join([*pieces, text[done:]])
