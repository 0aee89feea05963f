"""What was corrected about a command, between its failure and its pass."""

from ...protocol.events import Fault
from ..shell import vocabulary as known
from ..shell.located import Located
from ..shell.targets import is_named


def correction(later: Located, failed: Located, fault: Fault) -> frozenset[str]:
    """The words that were added (+) and dropped (-), if the difference can explain the pass.

    Files are no part of it, so that the same correction reads alike for any target.
    """
    new, old = ({*command.manner.split()} for command in (later, failed))
    idle = {option for option in new ^ old if not _may_explain(option, later, failed, fault)}
    new, old = new - idle, old - idle
    # A word that changes nothing as a rule, such as `timeout`, matters if it was the fault.
    dropped = {*failed.part.words} - {*later.part.words, *failed.call.paths}
    old |= {
        word
        for word in dropped
        if known.is_quiet(word) and not word.isdigit() and is_named(word, fault)
    }
    return frozenset([*(f"+{word}" for word in new - old), *(f"-{word}" for word in old - new)])


def _may_explain(word: str, later: Located, failed: Located, fault: Fault) -> bool:
    """Under most new options a check passes by luck, or because it checks less."""
    if word not in {*later.call.options, *failed.call.options} or is_named(word, fault):
        return True
    if (name := word.partition("=")[0]) in known.FIXING_OPTIONS | known.CHECKING_OPTIONS:
        return True
    is_a_check = failed.call.purpose in known.CHECKS - {"build"}
    return fault.kind != "code" and (not is_a_check or name in known.PLACING_OPTIONS)
