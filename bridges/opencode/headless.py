"""OpenCode, of either generation, as a provider."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, field, json

from ...protocol.bridge import Settings
from ...protocol.errors import HardwonError, UnreadablePayload
from ...protocol.provider import Inquiry, Usage
from ..answers import CUT_SHORT, Report, Tokens, is_notice, is_refusal, total
from ..headless import COMMON_VARIABLES, Command, Headless, Run, RunPlace
from ..headless.texts import model_option, prompt_for, records, with_schema
from ..hooks.payloads import convert, decode

_AGENT = "hardwon-admin"
INLINE = "OPENCODE_CONFIG_CONTENT"
_LOGGED_ERROR = re.compile(rb'message=(?:"stream error"|failed) .{0,500}?error="([^"\n]*)')
# In version 2 a rule that denies every tool still leaves one on offer.
_PLUGIN = """
export default {
  id: "hardwon-admin",
  async setup(ctx) {
    let requests = 0;
    await ctx.session.hook("retry", (attempt) => void (attempt.decision = { retry: false }));
    await ctx.session.hook("context", ({ tools, options }) => {
      if (requests++) throw new Error("A review is one request.");
      for (const name of Object.keys(tools)) delete tools[name];
      options.maxTokens = MOST_OUTPUT;
    });
    await ctx.tool.hook("execute.before", () => {
      throw new Error("No tools.");
    });
  },
};
"""


class _Config(Struct):
    agent: Settings = {}
    plugins: list[object] = []


class _Cache(Struct):
    read: Tokens = 0
    write: Tokens = 0


class _Tokens(Struct):
    input: Tokens = 0  # Without those of the cache.
    output: Tokens = 0  # Without reasoning.
    reasoning: Tokens = 0
    cache: _Cache = field(default_factory=_Cache)

    def counted(self) -> Usage:
        whole = self.input + self.cache.read + self.cache.write
        return Usage(input=whole, cached=self.cache.read, output=self.output + self.reasoning)


class _Part(Struct):
    text: str = ""
    tool: str = ""
    reason: str = ""
    tokens: _Tokens = field(default_factory=_Tokens)


class _Error(Struct, rename={"status_code": "statusCode"}):
    message: str = ""
    status: int | None = None
    status_code: int | None = None
    data: "_Error | None" = None


class _Record(Struct):
    type: str
    part: _Part = field(default_factory=_Part)
    error: _Error = field(default_factory=_Error)


class _OfSession(Struct):
    id: str = field(name="sessionID")


class OpenCode(Headless):
    program: str = "opencode"
    overhead: int = 2_000
    variables: tuple[str, ...] = (
        *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
        *("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "OPENCODE_DB", *COMMON_VARIABLES),
    )
    models_have_providers: bool = True

    async def command(self, inquiry: Inquiry, place: RunPlace) -> Command:
        if not (version := re.search(r"(\d+)\.\d+", await place.output_of("--version"))):
            raise HardwonError("`opencode --version` names no version")
        config = inline_config(place.environment)
        # In a file, because the text of the settings has its `{env:…}` and `{file:…}` filled in.
        prompt = Path(place.write("instructions.md", with_schema(inquiry))).as_posix()
        agent = {"mode": "primary", "prompt": f"{{file:{prompt}}}", "permission": {"*": "deny"}}
        config |= {"share": "disabled", "agent": config.get("agent", {}) | {_AGENT: agent}}
        # With a title, no model is asked for one.
        arguments = ["run", "--format=json", f"--agent={_AGENT}", "--title=Hardwon review"]
        variables = {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_DISABLE_CLAUDE_CODE": "1",
        }
        if int(version[1]) < 2:
            arguments += ["--pure", "--print-logs", "--log-level=ERROR"]
            variables["OPENCODE_DB"] = ":memory:"
            variables["OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"] = str(inquiry.most_output)
        else:  # Its logins are in its database, so that must be the user's own.
            arguments.append("--standalone")
            code = f"const MOST_OUTPUT = {inquiry.most_output};{_PLUGIN}"
            plugin = Path(place.write("plugin/index.js", code)).parent
            config["plugins"] = [*config.get("plugins", []), "-hardwon", str(plugin)]
        variables[INLINE] = json.encode(config).decode()
        return Command([*arguments, *model_option(inquiry.model)], variables, prompt_for(inquiry))

    def read(self, seen: Run, inquiry: Inquiry) -> Report | None:
        reply, tool, has_stepped = "", "", False
        for record in records(seen.out, _Record):
            part, error = record.part, record.error.data or record.error
            reply = part.text if record.type == "text" else reply
            tool = tool or part.tool
            has_stepped |= record.type == "step_start"
            if record.type == "error":
                refused = is_refusal(error.status or error.status_code)
                why = _logged_refusal(seen) or error.message
                began = bool(reply) or (has_stepped and not refused)
                return Report(error=why, tool=tool, began=began, refused=refused)
            if record.type == "step_finish":
                return Report(
                    reply=reply if part.reason == "stop" else None,
                    error=CUT_SHORT if part.reason == "length" else f"it ended as {part.reason!r}",
                    usage=total(each.part.tokens.counted() for each in records(seen.out, _Record)),
                    tool=tool,
                    began=True,
                )
        why = "" if seen.out else _logged_refusal(seen)
        return Report(error=why) if why else None

    async def tidy(self, place: RunPlace, seen: Run) -> None:
        session = next(records(seen.out, _OfSession), None)
        if session and re.fullmatch(r"ses\w+", session.id) and (place.scratch / "plugin").exists():
            with suppress(HardwonError):
                await place.output_of("session", "delete", "--standalone", session.id)


def inline_config(environment: Mapping[str, str]) -> Settings:
    try:
        config = decode(environment.get(INLINE) or "{}", Settings)
        convert(config, _Config)
    except UnreadablePayload as error:
        raise HardwonError(f"{INLINE} must be plain JSON: {error}") from None
    return config


def _logged_refusal(seen: Run) -> str:
    """Version 1 only logs that a model is unknown, and waits out a limit for ever."""
    logged = (found.decode(errors="replace") for found in _LOGGED_ERROR.findall(seen.err))
    return next(filter(is_notice, logged), "")


PROVIDER = OpenCode()
