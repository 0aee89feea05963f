"""Gemini CLI at work on a task of an evaluation. Its own sandbox needs a container."""

from ...protocol.worker import Assignment, Launch, Service
from ..headless import Headless
from ..headless.texts import model_option
from ..headless.working import HostWorker, add_json, logins, record_types, table, variables
from ..settings.files import Draft
from . import BRIDGE
from .headless import PROVIDER

_LOGINS = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "experimental": {"enableAgents": False},
    "billing": {"overageStrategy": "never"},
    "tools": {"exclude": ["google_web_search", "web_fetch"]},
}
_VARIABLES = {
    "GEMINI_CLI_TRUST_WORKSPACE": "true",  # Or it runs no hook.
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GEMINI_SANDBOX": "false",
    "NO_BROWSER": "true",
}


class GeminiCli(HostWorker):
    provider: Headless = PROVIDER
    login_advice: str = "Set GEMINI_API_KEY; a login in the system's keyring does not reach a run."

    def service(self, model: str) -> Service:
        theirs = Draft().read_json(BRIDGE.folder() / "settings.json")
        given = variables("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_*")
        auth = table(theirs, "security", "auth")
        return Service(
            {"security": {"auth": auth}} if auth else {},
            given,
            logins(BRIDGE.folder(), ".gemini", *_LOGINS),
            given.get("GEMINI_MODEL") or str(table(theirs, "model").get("name", "")),
        )

    def prepare(self, assignment: Assignment) -> Launch:
        settings = {**assignment.service.settings, **_SETTINGS}
        add_json(assignment.home / ".gemini/settings.json", settings)
        arguments = ["--output-format=stream-json", "--approval-mode=yolo"]
        arguments += model_option(assignment.model)
        return Launch(arguments, _VARIABLES, assignment.prompt)

    def count_calls(self, out: bytearray) -> int:
        return record_types(out).count("tool_use")


WORKER = GeminiCli()
