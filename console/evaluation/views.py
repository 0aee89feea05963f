"""An evaluation in words."""

import math
import shlex

from ...protocol.text import count
from .agent import Agent
from .comparisons import MEASURES, Comparison
from .records import ARMS, Attempt, Frozen
from .summary import Report, Retrieval, Total, why_synthetic


def figure(value: float | None, sign: str = "") -> str:
    if value is None:
        return "unknown"
    if abs(value) < 1:  # Or the end of an interval that leaves out 0 would read as 0.0.
        return f"{value:{sign}.2g}" if value else "0"
    return f"{value:{sign},.{0 if abs(value) >= 100 or value % 1 == 0 else 1}f}"


def total(of: Total) -> str:
    """A sum with a gap is only a bound."""
    if not of.unknown:
        return figure(of.known)
    known = f"at least {figure(of.known)}; " if of.known else ""
    return f"{known}unknown in {count(of.unknown, 'run')}"


def interval(comparison: Comparison) -> str:
    ends = comparison.interval or ()
    return " to ".join(figure(end, "+") for end in ends) or comparison.why


def latency(of: Retrieval) -> str:
    if not of.hooks:
        return "unknown, since no hook was timed"
    return (
        f"median {of.median_ms:,} ms, 95% within {of.p95_ms:,} ms, longest {of.longest_ms:,} ms, "
        f"over {count(of.hooks, 'hook')}; {of.late} too late"
    )


def who(frozen: Frozen) -> str:
    terms, subject = frozen.terms, frozen.subject
    agent = shlex.join(terms.command) or f"{terms.host} ({subject.program})"
    return f"{agent}, on {subject.model or 'its default model'}"


def contents(frozen: Frozen) -> list[str]:
    memories = count(frozen.memory.memories, "memory", "memories")
    return [
        f"Tasks    {len(frozen.tasks)}, from {frozen.terms.suite or 'the shipped suite'}",
        f"Agent    {who(frozen)}",
        f"Memory   {memories}. {frozen.memory.source}",
        f"Hash     {frozen.hash[:16]}",
    ]


def plan(frozen: Frozen, agent: Agent, runs: int, tokens: int) -> list[str]:
    """What a person agrees to."""
    seconds, service = frozen.terms.seconds, agent.service
    given = [*map(str, service.logins.values()), *sorted({**service.variables, **agent.passed})]
    lines = [
        *contents(frozen),
        f"Spends   {count(runs, 'run')} of the agent on your account, each of up to {seconds:,} s: "
        f"{count(math.ceil(runs * seconds / 60), 'minute')} at most.",
        f"         No run begins once {tokens:,} tokens are reported. A run has no cap of its own.",
        f"Rights   The agent runs commands and edits files without asking. {agent.may}",
        f"Given    {', '.join(given) or 'No login and no variable of yours'}",
    ]
    if service.logins:
        lines.append(
            "         The run gets a copy of a login. Renewed tokens are written back to yours."
        )
    if synthetic := why_synthetic(frozen):
        lines.append(f"Marked   SYNTHETIC, and so it will support no claim. {synthetic}")
    return lines


def progress(run: Attempt, planned: int) -> str:
    facts = (
        f"{figure(run.seconds)} s, tool calls {figure(run.tool_calls)}, "
        f"tokens {figure(run.worker_tokens)}"
    )
    reason = f" ({run.reason})" if run.reason else ""
    return f"{run.number:>3}/{planned} {run.task}, {run.arm} memory: {run.outcome}, {facts}{reason}"


def summary(report: Report) -> list[str]:
    rows = [["", "with", "without", "difference", "95% interval", ""]]
    outcomes = (" / ".join(map(str, report.arms[arm].outcomes.values())) for arm in ARMS)
    rows.append(["Pass / fail / unknown", *outcomes, "", "", ""])
    for name, each in report.comparisons.items():
        figures = [*map(figure, each.means.values()), figure(each.difference, "+")]
        figures = figures if each.means else ["-"] * 3
        rows.append([MEASURES[name].title, *figures, interval(each), each.finding])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        report.verdict,
        "",
        *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
        "",
        f"Retrieval: {latency(report.retrieval)}. Cards shown: {report.retrieval.cards:,}.",
        *report.notes,
    ]
