"""Codex as a provider.

It has no switch for all tools. They come from three places, and Codex is asked what each holds, so
that one which a later release or the user adds is turned off too.
"""

import json
import re
from typing import Any

from msgspec import Struct, field

from ...protocol.errors import HardwonError
from ...protocol.provider import Inquiry, Usage
from ..answers import Report, Tokens
from ..headless import COMMON_VARIABLES, Command, Headless, Run, RunPlace
from ..headless.texts import model_option, prompt_for, records
from ..hooks.payloads import decode

# The features that stay as the user has them: they are about signing in and reaching the service.
_KEPT_FEATURES = (
    *("secret_auth_storage", "use_agent_identity", "use_xaa", "credential_masking"),
    *("respect_system_proxy", "system_proxy_fallback"),
)
_NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "multi_agent_version": None,
    "upgrade": None,
}
_SETTINGS = (
    'approval_policy="never"',
    'web_search="disabled"',
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "notify=[]",
    "project_doc_max_bytes=0",
    'developer_instructions=""',
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    'model_reasoning_effort="low"',  # There is no cap on output, of which reasoning is part.
)
_REROUTED = "model rerouted: "
_UNKNOWN_TOOL = re.compile(rb"error=unsupported (?:custom tool )?call: ([!-~]+)")  # Only logged.
# No connection was made, or the service sent this body in place of a reply.
_UNSERVED = re.compile(r'Connection failed|\{\s*"(error|detail|type)"')


class _Server(Struct):
    name: str


class _Catalogue(Struct):
    models: list[dict[str, Any]]


class _Item(Struct):
    type: str = ""
    text: str = ""
    message: str = ""


class _Usage(Struct):
    input_tokens: Tokens
    output_tokens: Tokens
    cached_input_tokens: Tokens = 0


class _Record(Struct):
    type: str
    item: _Item | None = None
    error: _Item = field(default_factory=_Item)
    usage: _Usage | None = None


class Codex(Headless):
    program: str = "codex"
    overhead: int = 2_000
    variables: tuple[str, ...] = ("CODEX_HOME", "CODEX_CA_CERTIFICATE", *COMMON_VARIABLES)

    async def command(self, inquiry: Inquiry, place: RunPlace) -> Command:
        features = await _features_off(place)
        files = {
            "model_instructions_file": place.write("instructions.md", inquiry.instructions),
            "model_catalog_json": place.write("models.json", await _models_without_tools(place)),
        }
        settings = [*_SETTINGS, *(f"{key}={_quoted(file)}" for key, file in files.items())]
        # A plugin's server is no entry of the settings, and goes with its feature.
        servers = decode(await place.output_of("mcp", "list", "--json", *features), list[_Server])
        off = ",".join(f"{_quoted(server.name)}={{enabled=false}}" for server in servers)
        settings += [f"mcp_servers={{{off}}}"] if servers else []
        arguments = [
            *("exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox=read-only"),
            f"--output-schema={place.write('schema.json', inquiry.schema)}",
            *features,
            *(f"--config={setting}" for setting in settings),
            *model_option(inquiry.model),
            "-",
        ]
        return Command(arguments, {}, prompt_for(inquiry))

    def read(self, seen: Run, inquiry: Inquiry) -> Report | None:
        call = _UNKNOWN_TOOL.search(seen.err)
        report, reply = Report(tool=call[1].decode() if call else ""), ""
        for record in records(seen.out, _Record):
            match record:
                case _Record(item=_Item(type="error", message=warning)):
                    if warning.startswith(_REROUTED):
                        report = report._replace(substitute=warning.removeprefix(_REROUTED))
                case _Record(item=_Item(type="agent_message" | "reasoning" as kind, text=text)):
                    report = report._replace(began=True)
                    reply = text if kind == "agent_message" else reply
                case _Record(item=_Item(type=tool)):
                    report = report._replace(tool=tool)
                case _Record(type="turn.failed"):
                    why = record.error.message
                    return report._replace(error=why, refused=bool(_UNSERVED.match(why)))
                case _Record(type="turn.completed", usage=used):
                    usage = used and Usage(
                        input=used.input_tokens,
                        cached=used.cached_input_tokens,
                        output=used.output_tokens,
                    )
                    return report._replace(reply=reply, usage=usage)
                case _:
                    pass
        return None


async def _features_off(place: RunPlace) -> list[str]:
    """As options. A line of the list is a name, its stage, and true or false."""
    rows = [line.split() for line in (await place.output_of("features", "list")).splitlines()]
    if not any(row[-1:] in (["true"], ["false"]) for row in rows):
        raise HardwonError("`codex features list` names no feature, so its tools stay on")
    names = [row[0] for row in rows if row[-1:] == ["true"] and "removed" not in row]
    return [f"--disable={name}" for name in names if name not in _KEPT_FEATURES]


async def _models_without_tools(place: RunPlace) -> _Catalogue:
    catalogue = decode(await place.output_of("debug", "models"), _Catalogue)
    return _Catalogue([model | _NO_TOOLS for model in catalogue.models])


def _quoted(text: str) -> str:
    """As TOML, which has no pairs of surrogates."""
    return json.dumps(text, ensure_ascii=False)


PROVIDER = Codex()
