"""A provider that is any server of OpenAI's chat completions, such as Ollama or llama.cpp."""

import re
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import trio
from msgspec import Struct, field, json

from ..protocol.errors import UnreadablePayload
from ..protocol.provider import LARGEST_REPLY, Access, Answer, Inquiry, Usage
from ..protocol.text import without_lone_surrogates
from .addresses import is_base_url, is_loopback, proxy_for
from .answers import CUT_SHORT, Report, Tokens, is_refusal, judge, other_model, without_reply
from .hooks.payloads import decode

_KEY = "OPENAI_API_KEY"
_CONNECTING_S = 10
# Some services answer 400 once the model has written what they will not pass on.
_SERVED = re.compile(r"failed_generation|json_validate_failed|output limit was reached")


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[object] | None = None


class _Choice(Struct):
    message: _Message = field(default_factory=_Message)
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: Tokens | None = None


class _Usage(Struct):
    prompt_tokens: Tokens | None = None
    completion_tokens: Tokens | None = None
    total_tokens: Tokens | None = None  # Some services count reasoning only here.
    prompt_tokens_details: _Details | None = None

    def if_whole(self) -> Usage | None:
        if self.prompt_tokens is None or self.completion_tokens is None:
            return None
        cached = (self.prompt_tokens_details or _Details()).cached_tokens or 0
        output = max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens)
        return Usage(input=self.prompt_tokens, cached=cached, output=output)


class _Error(Struct):
    message: str = ""


class _Completion(Struct):
    model: str | None = None
    choices: list[_Choice] = []
    usage: _Usage | None = None
    error: _Error | str | None = None


class Endpoint:
    overhead: int = 200  # The chat template's.
    variables: tuple[str, ...] = ("SSL_CERT_FILE",)

    def why_unavailable(self, access: Access, model: str) -> str:
        if not is_base_url(access.endpoint):
            return "the endpoint is not a URL such as http://127.0.0.1:8080/v1"
        url, key = urlsplit(access.endpoint), access.environment.get(_KEY, "")
        if "@" in url.netloc:
            return f"the endpoint's URL holds a login: give a key as {_KEY} instead"
        if not re.fullmatch("[!-~]*", key):
            return f"{_KEY} holds a space or a character that no key has"
        if key and url.scheme == "http" and not is_loopback(access.endpoint):
            return f"a key is not sent to {url.hostname} in the clear: use https, or no key"
        return ""

    async def ask(
        self, inquiry: Inquiry, access: Access, on_start: Callable[[], Awaitable[None]]
    ) -> Answer:
        if why := self.why_unavailable(access, inquiry.model):
            return without_reply("refused", why)
        with trio.move_on_after(inquiry.limit_s):
            await on_start()
            report = await _post(access, _request(inquiry, "max_tokens"), inquiry)
            # OpenAI's reasoning models insist on the newer name, which Ollama ignores.
            if report.refused and "max_completion_tokens" in report.error:
                report = await _post(access, _request(inquiry, "max_completion_tokens"), inquiry)
            key = access.environment.get(_KEY)  # Some servers quote a key that they refuse.
            return judge(report._replace(error=report.error.replace(key, "…")) if key else report)
        return without_reply("failed", f"the endpoint gave no answer within {inquiry.limit_s:g} s")


def _request(inquiry: Inquiry, cap: str) -> dict[str, Any]:
    schema = {"name": "reply", "strict": True, "schema": inquiry.schema}
    return ({"model": inquiry.model} if inquiry.model else {}) | {
        "messages": [
            {"role": "system", "content": inquiry.instructions},
            {"role": "user", "content": inquiry.packet},
        ],
        "response_format": {"type": "json_schema", "json_schema": schema},
        cap: inquiry.most_output,
        "stream": False,
        **({"temperature": 0} if cap == "max_tokens" else {}),  # Those models refuse it too.
    }


async def _post(access: Access, request: dict[str, Any], inquiry: Inquiry) -> Report:
    import httpx2  # Here, because it is large and a look at the settings does without it.

    # Nothing is unpacked, so the bound on what is received is one on memory.
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    if key := access.environment.get(_KEY):
        headers["Authorization"] = f"Bearer {key}"
    url, body = f"{access.endpoint.rstrip('/')}/chat/completions", bytearray()
    authorities = access.environment.get("SSL_CERT_FILE")
    try:
        verify = ssl.create_default_context(cafile=authorities) if authorities else True
    except (OSError, ValueError) as error:
        return Report(error=f"SSL_CERT_FILE cannot be used: {error}", refused=True)
    unsent = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL)
    try:
        async with (
            httpx2.AsyncClient(
                trust_env=False,
                follow_redirects=False,
                verify=verify,
                proxy=proxy_for(url, access.environment),
                timeout=httpx2.Timeout(None, connect=_CONNECTING_S),
            ) as client,
            client.stream("POST", url, content=json.encode(request), headers=headers) as reply,
        ):
            with trio.CancelScope() as reading:  # A `break` would leave its generators open.
                async for piece in reply.aiter_raw():
                    body += piece
                    if len(body) > LARGEST_REPLY:
                        reading.cancel()
    except (*unsent, ValueError, ImportError, FileNotFoundError) as error:  # Or bad settings.
        why = str(error) or type(error).__name__
        return Report(error=f"{access.endpoint} cannot be reached: {why}", refused=True)
    except (httpx2.HTTPError, OSError) as error:
        why = str(error) or type(error).__name__
        return Report(error=f"the endpoint broke off: {why}", began=True)
    if len(body) > LARGEST_REPLY:
        return Report(error="the endpoint sent too much", began=True)
    return _read(reply.status_code, body.decode(errors="replace"), inquiry)


def _read(status: int, body: str, inquiry: Inquiry) -> Report:
    said = _Completion()
    with suppress(UnreadablePayload):
        said = decode(without_lone_surrogates(body), _Completion)
    if 300 <= status < 400:
        return Report(error="the endpoint redirects: give its final address", refused=True)
    usage = said.usage and said.usage.if_whole()
    if status != 200 or not said.choices:
        why = said.error.message if isinstance(said.error, _Error) else said.error
        refused = is_refusal(status) and not _SERVED.search(body)
        return Report(
            error=f"the endpoint answered {status}: {why or body}",
            usage=usage,
            refused=refused,
            began=not refused,
        )
    message, finish = said.choices[0].message, said.choices[0].finish_reason
    model = said.model or ""
    error = {"length": CUT_SHORT, "content_filter": "a filter cut the reply"}.get(finish or "")
    return Report(
        reply=None if error else message.content,
        error=error or message.refusal or "",
        usage=usage,
        model=model,
        substitute=other_model(inquiry.model, model),
        tool="a function" if message.tool_calls else "",
        began=True,
    )


PROVIDER = Endpoint()
