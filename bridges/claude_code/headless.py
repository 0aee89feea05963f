"""Claude Code as a provider."""

import re

from msgspec import Raw, Struct, field, json

from ...protocol.provider import Inquiry, Usage
from ..answers import CUT_SHORT, Report, Tokens, is_refusal, other_model, total
from ..headless import COMMON_VARIABLES, Command, Headless, Run, RunPlace
from ..headless.texts import model_option, prompt_for, records

_ANSWER_TOOL = "StructuredOutput"  # It does nothing but carry the reply.
_OWN_WORDS = "<synthetic>"  # The model of a message that the program wrote itself.
_FULL_NAME = re.compile(r"claude-.*\d")  # Any other is an alias, or a gateway's own name.
_OUR_LIMITS = ("error_max_turns", "error_max_budget_usd")
_SWITCHES = (
    *("DISABLE_ATTACHMENTS", "DISABLE_ADVISOR_TOOL", "DISABLE_NONSTREAMING_FALLBACK"),
    *("NO_MODEL_FALLBACK", "DISABLE_REFUSAL_FALLBACK", "DISABLE_LEGACY_MODEL_REMAP"),
)


class _Block(Struct):
    type: str
    text: str = ""
    name: str = ""
    input: Raw = Raw(b"")


class _Message(Struct):
    model: str = ""
    content: list[_Block] = []


class _Usage(Struct, rename="camel"):
    input_tokens: Tokens  # Without those of the cache.
    output_tokens: Tokens
    cache_read_input_tokens: Tokens = 0
    cache_creation_input_tokens: Tokens = 0

    def counted(self) -> Usage:
        cached = self.cache_read_input_tokens
        fresh = self.input_tokens + self.cache_creation_input_tokens
        return Usage(input=fresh + cached, cached=cached, output=self.output_tokens)


class _Record(Struct):
    type: str
    subtype: str = ""
    model: str = ""
    message: _Message = field(default_factory=_Message)
    is_error: bool = False
    result: str = ""
    errors: list[str] = []
    stop_reason: str | None = None
    api_error_status: int | None = None
    # Its `usage` is all zeros when one of our limits has ended the run.
    by_model: dict[str, _Usage] = field(name="modelUsage", default_factory=dict[str, _Usage])


class ClaudeCode(Headless):
    program: str = "claude"
    overhead: int = 1_500
    variables: tuple[str, ...] = (
        *("CLAUDE_CONFIG_DIR", "ANTHROPIC_BASE_URL", "USER"),  # Its keychain entry is by user.
        *("CLAUDE_CODE_USE_BEDROCK", "AWS_PROFILE", "AWS_REGION"),
        *("CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_PROJECT_ID", "CLOUD_ML_REGION"),
        *COMMON_VARIABLES,
    )

    async def command(self, inquiry: Inquiry, place: RunPlace) -> Command:
        variables = {f"CLAUDE_CODE_{switch}": "1" for switch in _SWITCHES} | {
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(inquiry.most_output),
            "CLAUDE_CODE_EFFORT_LEVEL": "low",  # Thinking counts against that cap.
            "CLAUDE_CODE_MAX_RETRIES": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        # The variables once more, because those in the user's settings override the environment.
        settings = {"disableAllHooks": True, "crossSessionInbound": "refuse", "env": variables}
        arguments = [
            *("--print", "--output-format=stream-json", "--verbose", "--no-session-persistence"),
            *("--tools", "", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
            "--permission-mode=dontAsk",
            *("--max-turns=1", "--max-budget-usd=0.000001"),  # Both mean: no second request.
            f"--settings={place.write('settings.json', settings)}",
            f"--system-prompt-file={place.write('instructions.md', inquiry.instructions)}",
            f"--json-schema={json.encode(inquiry.schema).decode()}",
            *model_option(inquiry.model),
        ]
        return Command(arguments, variables, prompt_for(inquiry))

    def read(self, seen: Run, inquiry: Inquiry) -> Report | None:
        report, named, prose = Report(), inquiry.model, ""
        for record in records(seen.out, _Record):
            if record.subtype == "init" and not _FULL_NAME.search(named):
                named = record.model if _FULL_NAME.search(record.model) else ""
            elif record.type == "assistant" and record.message.model != _OWN_WORDS:
                model = record.message.model
                other = report.substitute or other_model(named, model)
                report = report._replace(began=True, model=model, substitute=other)
                for block in record.message.content:
                    prose += block.text
                    if block.name == _ANSWER_TOOL:
                        report = report._replace(reply=bytes(block.input).decode())
                    elif block.name:
                        report = report._replace(tool=block.name)
            elif record.type == "result":
                return _ended(report, record, prose)
        return None


def _ended(report: Report, result: _Record, prose: str) -> Report:
    report = report._replace(usage=total(used.counted() for used in result.by_model.values()))
    if result.stop_reason == "max_tokens":
        return report._replace(reply=None, error=CUT_SHORT)
    if result.is_error and not (report.began and result.subtype in _OUR_LIMITS):
        why = result.result or " ".join(result.errors) or result.subtype
        return report._replace(reply=None, error=why, refused=is_refusal(result.api_error_status))
    return report._replace(reply=report.reply or prose or result.result)


PROVIDER = ClaudeCode()
