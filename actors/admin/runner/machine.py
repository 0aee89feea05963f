"""The states of a run and the ways between them, as pure functions. Each fails closed.

copy → probe → ask → approve → act → ask … → check → ended, or back to ask with a receipt.
"""

import math
from typing import Any, NamedTuple

from msgspec import ValidationError, convert, json
from msgspec.structs import asdict, replace

from ....protocol.runs import Action, CheckReceipt, Deed, Limits, Permit, Phase, Run, RunResult
from ....protocol.text import digest, one_line, plain

FIX_ROUNDS, FIX_ACTIONS = 2, 5
PERMIT_S = 60
LONGEST_TARGET = 8_000  # Characters, of a path or a command.

_FIELDS = {
    "read": ("path",),
    "write": ("path", "text"),
    "edit": ("path", "old", "text"),
    "run": ("command",),
    "finish": (),
}


class Outcome(NamedTuple):
    """A tool's result, with the fingerprint of the action that it answers."""

    fingerprint: str
    deed: Deed


def _next(run: Run, phase: Phase, **changes: Any) -> Run:
    if run.result:
        return run
    cleared: dict[str, Any] = {"pending": None, "approval": None, "begun": False}
    return replace(run, phase=phase, version=run.version + 1, **cleared | changes)


def ended(run: Run, result: RunResult, reason: str) -> Run:
    """A run that has ended already stays as it is."""
    reason = plain(reason.encode(errors="replace").decode())  # It may quote any file's name.
    return _next(run, "ended", result=result, reason=one_line(reason, 300))


def _out_of_turn(run: Run, what: str) -> Run:
    return ended(run, "refused", f"wrong target: {what} came in the phase {run.phase}")


def fingerprint(run: Run, action: Action) -> str:
    return digest(run.id, json.encode(action).decode())


def copied(run: Run, subject: str) -> Run:
    if run.phase != "copy":
        return _out_of_turn(run, "a copy")
    return _next(run, "probe", subject=subject)


def began(run: Run, now: float) -> Run:
    """What is saved before a side effect. It uses up the approval, or finds it expired."""
    if run.begun or run.phase in ("copy", "approve"):
        return _out_of_turn(run, "a side effect")
    if run.phase == "act":
        if why := _why_invalid(run, run.approval, run.version):
            return ended(run, "refused", why)
        if run.approval and not run.approval.until - PERMIT_S <= now < run.approval.until:
            return _next(run, "approve", pending=run.pending)
    return _next(run, run.phase, pending=run.pending, begun=True)


def proposed(run: Run, action: Action) -> Run:
    if run.phase != "ask" or not run.begun:
        return _out_of_turn(run, "a proposal")
    # A small model fills each field that it is offered.
    used = {name: getattr(action, name) for name in _FIELDS[action.tool]}
    action = Action(tool=action.tool, **used)
    if why := _why_malformed(action):
        return ended(run, "refused", f"malformed proposal: {why}")
    if action.tool == "finish":
        return _next(run, "check", trace=(*run.trace, Deed(tool="finish", target="")))
    return _next(run, "approve", pending=action)


def _why_malformed(action: Action) -> str:
    for name in _FIELDS[action.tool]:
        if name != "text" and not getattr(action, name):
            return f"{action.tool} has no `{name}`"
    if "\0" in action.target or len(action.target) > LONGEST_TARGET:
        return f"its path or command holds a NUL, or over {LONGEST_TARGET:,} characters"
    return ""


def permit(run: Run, action: Action, now: float) -> Permit:
    """For the state that `approved` leads to."""
    return Permit(
        fingerprint=fingerprint(run, action), version=run.version + 1, until=now + PERMIT_S
    )


def approved(run: Run, approval: Permit) -> Run:
    if run.phase != "approve":
        return _out_of_turn(run, "an approval")
    if why := _why_invalid(run, approval, run.version + 1):
        return ended(run, "refused", why)
    return _next(run, "act", pending=run.pending, approval=approval)


def _why_invalid(run: Run, approval: Permit | None, version: int) -> str:
    if not (approval and approval.fingerprint and math.isfinite(approval.until)):
        return "malformed approval: it names no action, or never expires"
    if not run.pending or approval.fingerprint != fingerprint(run, run.pending):
        return "wrong target: the approval is for another action"
    if approval.version != version:
        return "wrong target: the approval is for another state"
    return ""


def recorded(run: Run, outcome: Outcome) -> Run:
    """Of an action that was performed, or denied."""
    deed, action = outcome.deed, run.pending
    if not action or not (run.begun or (run.phase == "approve" and deed.denial)):
        return _out_of_turn(run, "a tool result")
    if outcome.fingerprint != fingerprint(run, action) or deed.tool != action.tool:
        return ended(run, "refused", "wrong target: the tool result is of another action")
    try:
        convert(asdict(deed), Deed)
    except ValidationError as error:
        return ended(run, "refused", f"malformed tool result: {error}")
    trace = (*run.trace, deed)
    is_spent = run.receipts and len(trace) - run.fix_from >= FIX_ACTIONS
    return _next(run, "check" if is_spent else "ask", trace=trace)


def checked(run: Run, receipt: CheckReceipt | None) -> Run:
    """With no receipt, every part has passed."""
    if run.phase == "probe":
        return _next(run, "ask") if receipt else ended(run, "held", "")
    if run.phase != "check":
        return _out_of_turn(run, "a check")
    if not receipt:
        return ended(run, "fixed" if run.receipts else "passed", "")
    run = replace(run, receipts=(*run.receipts, receipt), fix_from=len(run.trace))
    if len(run.receipts) <= FIX_ROUNDS:
        return _next(run, "ask")
    how = "did not end" if receipt.exit_code is None else f"exited with {receipt.exit_code}"
    return ended(run, "failed", f"check failed: part {receipt.number} {how}")


def why_over(run: Run, limits: Limits) -> str:
    if run.seconds >= limits.seconds:
        return f"time limit: {limits.seconds:g} s are spent"
    if run.tokens > limits.tokens:
        return f"token limit: {limits.tokens:,} are spent"
    if run.phase == "ask" and len(run.trace) >= limits.actions:
        return f"action limit: {limits.actions:,} are spent"
    return ""


def why_unsound(run: Run) -> str:
    """The first invariant that does not hold."""
    is_over, is_early = run.phase == "ended", run.phase in ("copy", "probe")
    pending, approval = run.pending, run.approval
    if is_over != bool(run.result):
        return "its result and its phase disagree"
    if bool(pending) != (run.phase in ("approve", "act")):
        return "its pending action is out of place"
    if pending and (pending.tool == "finish" or _why_malformed(pending)):
        return "its pending action is malformed"
    if bool(approval) != (run.phase == "act" and not run.begun):
        return "its approval is out of place"
    if approval and _why_invalid(run, approval, run.version):
        return "its approval is for another action or state"
    if run.begun and run.phase not in ("probe", "ask", "act", "check"):
        return "it has a side effect out of place"
    if run.trace and (is_early or run.result == "held"):
        return "it acted before the first check"
    if len(run.receipts) > FIX_ROUNDS + is_over:
        return "it has too many receipts"
    are_counts = min(run.tokens, run.seconds, run.version) >= 0
    if not (are_counts and 0 <= run.fix_from <= len(run.trace) <= run.version):
        return "its counts are impossible"
    return ""
