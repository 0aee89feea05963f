"""The way to a project's bank, and whether a write there would set a language model to work."""

import os
import re
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

from ...bridges.addresses import is_base_url, is_loopback
from ...protocol.errors import HardwonError, lacks_extra
from ...protocol.exchange import Target
from ...protocol.hindsight import Failure, named
from ...protocol.text import one_line

if TYPE_CHECKING:
    from ...bridges.hindsight import Bank

KEY = "HINDSIGHT_API_KEY"
_MODE, _STRATEGY = "retain_extraction_mode", "retain_default_strategy"
# With these a text is stored as it is, and no observations are drawn from it.
WITHOUT_MODEL: dict[str, Any] = {_MODE: "chunks", "enable_observations": False}
_NEEDED = (*WITHOUT_MODEL, _STRATEGY, "retain_strategies")
_LONGEST_KEY = 8192


def target_for(url: str, bank: str, key: str, project: str) -> Target:
    """`key` says where the key is: in the variable KEY, in a file, or nowhere."""
    if not is_base_url(url):
        raise HardwonError("That is no address of a server. Give one like http://127.0.0.1:8888.")
    if "@" in urlsplit(url).netloc:
        raise HardwonError("The address holds a login. Give a key with --key-file instead.")
    if not re.fullmatch(r"\w[\w.:@-]{0,127}", bank):
        raise HardwonError("Name the bank with up to 128 letters, digits and `_.:@-`.")
    if key and is_in_the_clear(url):
        raise HardwonError(
            f"A key is not sent to {urlsplit(url).hostname} in the clear. Use https, or no key."
        )
    address = {"url": url, "bank": bank, "key": key, "project": project}
    return Target(name="hindsight", identity=f"{url} {bank}", address=address, rule=("knowledge",))


def is_in_the_clear(url: str) -> bool:
    return urlsplit(url).scheme == "http" and not is_loopback(url)


def _key_from(source: str) -> str:
    key = _in_environment() if source == KEY else _in_file(source)
    if not re.fullmatch(f"[!-~]{{1,{_LONGEST_KEY}}}", key):
        raise HardwonError(f"{source} holds no key. It must hold the key alone, on one line.")
    return key


def _in_environment() -> str:
    if key := os.environ.get(KEY, "").strip():
        return key
    raise HardwonError(
        f"{KEY} is not set, and never is in the background. Run `hardwon hindsight sync` "
        "where it is set, or `hardwon hindsight enable --key-file FILE`."
    )


def _in_file(path: str) -> str:
    with suppress(OSError):
        if Path(path).is_file():  # A pipe would keep a sync waiting.
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(_LONGEST_KEY + 1).strip()
    raise HardwonError(
        f"The key file {path} cannot be read. Run `hardwon hindsight enable --key-file FILE`."
    )


@contextmanager
def opened(target: Target) -> Generator["Bank"]:
    address = target.address
    key = address["key"] and _key_from(address["key"])
    try:
        from ...bridges.hindsight import connect
    except ImportError:
        raise lacks_extra("Hindsight", "hindsight") from None
    try:
        with connect(address["url"], address["bank"], key, os.environ) as bank:
            yield bank
    except Failure as failure:
        raise HardwonError(
            f"The {named(target)} is not synced: {failure}. Try again when that is mended."
        ) from None


def changes_needed(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that stand in the way, each with a value that would do."""
    if hidden := [name for name in _NEEDED if name not in settings]:
        raise Failure(f"the server does not show the setting {hidden[0]}, so nothing is written")
    strategies: object = settings["retain_strategies"] or {}
    if not isinstance(strategies, dict) or not isinstance(settings[_STRATEGY], str | None):
        raise Failure("its retain strategies cannot be understood, so nothing is written")
    overrides = cast("dict[str | None, object]", strategies).get(settings[_STRATEGY])
    strategy = cast("dict[str, Any]", overrides) if isinstance(overrides, dict) else {}
    # The server's own sweep consolidates by the bank's settings, whatever a strategy says.
    changes: dict[str, Any] = {"enable_observations": False} if _consolidates(settings) else {}
    if strategy.get(_MODE, "chunks") != "chunks" or _consolidates(settings | changes | strategy):
        changes[_STRATEGY], strategy = None, {}
    if (settings | strategy)[_MODE] != "chunks":
        changes[_MODE] = "chunks"
    return changes


def _consolidates(settings: dict[str, Any]) -> bool:
    switches = ("enable_observations", "enable_auto_consolidation")
    return all(settings.get(name) is not False for name in switches)


def in_words(changes: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {str(value).lower()}" for name, value in changes.items())


def inspect(bank: "Bank", target: Target) -> dict[str, Any] | None:
    """The changes that it needs, or None if it does not exist. Refuses what no setting mends."""
    if (settings := bank.settings()) is None:
        return None
    if models := bank.self_refreshing_models():
        raise HardwonError(
            f"A write to the {named(target)} would have a model refresh the mental model "
            f"“{one_line(models[0], 60)}”. Switch its automatic refresh off, or use another bank."
        )
    return changes_needed(settings)


def check(bank: "Bank", target: Target) -> None:
    """A write to a bank that is gone would make it anew, with the server's defaults."""
    if (changes := inspect(bank, target)) is None:
        raise HardwonError(
            f"The {named(target)} does not exist. Make it anew with `hardwon hindsight enable`."
        )
    if changes:
        raise refusal(target, changes)


def refusal(target: Target, changes: dict[str, Any]) -> HardwonError:
    return HardwonError(
        f"A write to the {named(target)} would set a model to work. It needs {in_words(changes)}. "
        "Set that there, or add --configure to `hardwon hindsight enable`, or use another bank."
    )
