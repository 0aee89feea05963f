"""DeepSeek Harness as a provider."""

from pathlib import Path

from msgspec import Struct, field, json

from ...protocol.provider import Inquiry, Usage
from ..answers import CUT_SHORT, Report, Tokens, total
from ..headless import COMMON_VARIABLES, Command, Headless, Run, RunPlace
from ..headless.texts import prompt_for, records, with_schema

_OFF = ("hardwon", "hardwon-mcp", "session-title-llm", "agent-instructions", "tool-skill")
_REFUSALS = (
    *("AUTH", "MISSING_CREDENTIAL", "QUOTA", "RATE_LIMIT"),
    *("INVALID_REQUEST", "NO_ADAPTER", "UNKNOWN_MODEL"),
)
_PLUGIN = """
export const inject = ["systemPrompt", "tools"];

export function apply(ctx) {
  // As a variable, so that braces in the text are not taken for one.
  ctx.systemPrompt.variable("review", () => RUN.instructions);
  ctx.systemPrompt.section({ name: "review", order: 0, complete: true, text: "{{review}}" });
  ctx.systemPrompt.suppressRuntimeContext();
  ctx.on("agent/created", ({ agent }) => void agent.ctx.tools.restrict({ allow: [] }));
  ctx.on("tools/pre-execute", () => ({ kind: "deny", reason: "No tools." }), { prepend: true });
  ctx.on("agent/pre-step", ({ step }, next) => (step > 1 ? { kind: "reject" } : next()));
  ctx.on("agent/request", async (_, next) => ({ ...(await next()), maxTokens: RUN.mostOutput }));
}
"""


class _Usage(Struct, rename="camel"):
    input_tokens: Tokens  # Without those of the cache.
    output_tokens: Tokens
    cache_read_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0

    def counted(self) -> Usage:
        whole = self.input_tokens + self.cache_read_tokens + self.cache_write_tokens
        return Usage(input=whole, cached=self.cache_read_tokens, output=self.output_tokens)


class _Error(Struct):
    message: str = ""
    code: str = ""


class _Reason(Struct):
    kind: str = ""
    error: _Error = field(default_factory=_Error)


class _Record(Struct):
    type: str
    text: str = ""
    message: str = ""
    tool: str = ""
    usage: _Usage | None = None
    reason: _Reason | None = None


class Dsh(Headless):
    program: str = "dsh"
    overhead: int = 1_000
    variables: tuple[str, ...] = ("DSH_HOME", "DEEPSEEK_BASE_URL", *COMMON_VARIABLES)
    models_have_providers: bool = True

    async def command(self, inquiry: Inquiry, place: RunPlace) -> Command:
        run = {"instructions": with_schema(inquiry), "mostOutput": inquiry.most_output}
        plugin = place.write("review.mjs", f"const RUN = {json.encode(run).decode()};{_PLUGIN}")
        provider, _, model = inquiry.model.partition("/")
        chosen = {"id": "agent-default-model", "config": {"provider": provider, "model": model}}
        rows = [
            *({"id": name, "disabled": True} for name in _OFF),
            {"id": "credentials", "disabled": False},  # Or it ignores the keys that the user saved.
            {"id": "tools", "config": {"mode": "native"}},
            {
                "id": "session-persistence-jsonl",
                "config": {"root": str(place.scratch / "sessions")},
            },
            {"id": "session-projection-cache", "disabled": True},
            {"insert": [{"id": "hardwon-review", "name": Path(plugin).as_uri()}]},
            *([chosen] if model else []),
        ]
        return Command(
            ["--profile", "headless", "--patch", place.write("review.yml", rows), "--json"],
            {"DSH_HOME": place.environment.get("DSH_HOME") or str(place.home / ".dsh")},
            prompt_for(inquiry),
        )

    def read(self, seen: Run, inquiry: Inquiry) -> Report | None:
        report, reason, steps = Report(), _Reason(), list[_Usage]()
        for record in records(seen.out, _Record):
            steps += [record.usage] if record.usage else []
            reason = record.reason or reason
            if record.type == "tool_call":
                report = report._replace(tool=record.tool or "unnamed")
            elif record.type == "text":
                report = report._replace(began=True)
            elif record.type in ("final", "error"):
                said = f"{reason.error.code} {reason.error.message} {record.message}".strip()
                return report._replace(
                    reply=record.text if reason.kind == "completed" else None,
                    error=CUT_SHORT if reason.kind == "max-tokens" else said,
                    usage=total(step.counted() for step in steps),
                    refused=reason.error.code in _REFUSALS,
                )
        return None


PROVIDER = Dsh()
