"""A bank of a Hindsight server, through the official client. Only a process that syncs imports it.

A write is a synchronous retain. The server drops one whose client has gone, so what it holds
afterwards settles the outcome. A queued one could land after a later delete, and would leave a
copy of its text in the server's log of operations.
"""

# The client does not declare its public names.
# pyright: reportPrivateImportUsage=false

import asyncio
from collections.abc import Coroutine, Generator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import aiohttp
import hindsight_client_api as api
from hindsight_client_api.rest import RESTClientObject
from msgspec import DecodeError, json

from ..protocol.hindsight import Document, NotTaken, Rejected, Unanswered
from ..protocol.text import one_line
from .addresses import proxy_for

T = TypeVar("T")

CONNECTING_S = 10
ANSWERING_S = 120
_PAGE = 1000


class _Missing(Rejected):
    pass


class _Connection(RESTClientObject):
    """The client's own session follows redirects, reads ~/.netrc and proxies even loopback."""

    def __init__(self, configuration: api.Configuration) -> None:
        super().__init__(configuration)  # pyright: ignore[reportUnknownMemberType]
        self.session: aiohttp.ClientSession | None = None

    @property
    def pool_manager(self) -> aiohttp.ClientSession:
        self.session = self.session or aiohttp.ClientSession(middlewares=[_once])
        return self.session

    @property
    def retry_client(self) -> None:
        return None

    async def request(self, *args: Any, **named: Any) -> Any:
        limits = aiohttp.ClientTimeout(total=ANSWERING_S, connect=CONNECTING_S)
        return await super().request(*args, **named | {"_request_timeout": limits})  # pyright: ignore

    async def close(self) -> None:
        if self.session:
            await self.session.close()


async def _once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Keeps aiohttp from sending a request again, whether after a hang-up or to another place."""
    try:
        reply = await send(request)
    except aiohttp.ClientConnectorError:  # Nothing was sent.
        raise
    except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
        raise Unanswered("the server broke off") from None
    if 300 <= reply.status < 400:
        reply.close()
        raise NotTaken("the server redirects: give its final address")
    return reply


class Bank:
    def __init__(self, client: api.ApiClient, runner: asyncio.Runner, name: str, key: str) -> None:
        self._runner, self._name, self._key = runner, name, key
        self._banks, self._memory = api.BanksApi(client), api.MemoryApi(client)
        self._documents, self._models = api.DocumentsApi(client), api.MentalModelsApi(client)

    def settings(self) -> dict[str, Any] | None:
        """As the server resolves them from its own, the tenant's and the bank's. None: no bank."""
        with suppress(_Missing):
            return self._call(self._banks.get_bank_config(self._name)).config
        return None

    def self_refreshing_models(self) -> list[str]:
        """The mental models and knowledge pages that are written anew when their facts change."""
        names: list[str] = []
        seen = 0
        while True:
            page = self._call(
                # With less detail the triggers are left out.
                self._models.list_mental_models(
                    self._name, detail="content", limit=_PAGE, offset=seen
                )
            )
            names += [
                model.name
                for model in page.items
                if (on := model.trigger)
                and (on.refresh_after_consolidation or on.refresh_cron or on.full_refresh_cron)
            ]
            seen += len(page.items)
            if not page.items or seen >= page.total:
                return names

    def create(self, settings: dict[str, Any]) -> None:
        request = api.CreateBankRequest.model_validate(settings)
        self._call(self._banks.create_or_update_bank(self._name, request))

    def configure(self, settings: dict[str, Any]) -> None:
        request = api.BankConfigUpdate(updates=settings)
        self._call(self._banks.update_bank_config(self._name, request))

    def put(self, document: Document) -> int:
        """Returns the tokens that a language model spent on it, by the server's account."""
        item = api.MemoryItem(
            content=api.Content(document.text),
            document_id=document.id,
            metadata=document.metadata,
            tags=list(document.tags),
            update_mode="replace",
        )
        request = api.RetainRequest.model_validate({"items": [item], "async": False})
        reply = self._call(self._memory.retain_memories(self._name, request))
        if not reply.success or reply.var_async:
            raise Unanswered("the server did not say that it stored the text")
        return (reply.usage and reply.usage.total_tokens) or 0

    def delete(self, id_: str) -> None:
        with suppress(_Missing):
            self._call(self._documents.delete_document(self._name, id_))

    def metadata_of(self, id_: str) -> dict[str, Any] | None:
        """None if there is no such document. One that recall cannot find counts as no version."""
        with suppress(_Missing):
            held = self._call(self._documents.get_document(self._name, id_))
            return (held.document_metadata or {}) if held.memory_unit_count else {}
        return None

    def _call(self, request: Coroutine[Any, Any, T]) -> T:
        try:
            return self._runner.run(request)
        except api.ApiException as error:
            raise self._meaning_of(error) from None
        except (
            aiohttp.ClientConnectorError,
            aiohttp.ConnectionTimeoutError,
            aiohttp.InvalidURL,
        ) as error:
            raise NotTaken(f"the server cannot be reached ({self._quoted(str(error))})") from None
        except aiohttp.ClientHttpProxyError as error:
            raise NotTaken(f"the proxy answered {error.status}") from None
        except TimeoutError:
            raise Unanswered(f"the server gave no answer within {ANSWERING_S:g} s") from None
        except (aiohttp.ClientError, OSError):
            raise Unanswered("the server broke off") from None
        except (ValueError, LookupError, TypeError, AttributeError):  # From the client's parser.
            raise Unanswered("the answer is not one of Hindsight's") from None

    def _meaning_of(self, error: Any) -> Exception:
        status, detail = error.status or 0, ""
        with suppress(DecodeError):
            detail = str(json.decode(error.body or "", type=dict[str, Any]).get("detail", ""))
        if not status:
            return Unanswered("the answer is not one of Hindsight's")
        said = f"the server answered {status}"
        if detail:
            said += f": {self._quoted(detail)}"
        if status == 404:
            # That of a gateway, or of a wrong path, says nothing about a bank or a document.
            is_ours = detail.lower().startswith(("bank ", "document "))
            return _Missing(said) if is_ours else NotTaken(f"{said}: check its address")
        if status in (401, 403):
            return NotTaken(f"{said}: check the key")
        if status in (402, 407, 429):
            return NotTaken(said)
        return Rejected(said) if 400 <= status < 500 and status != 408 else Unanswered(said)

    def _quoted(self, text: str) -> str:
        """Some servers repeat a key that they refuse."""
        return one_line(text.replace(self._key, "…") if self._key else text, 200).rstrip(".")


@contextmanager
def connect(url: str, name: str, key: str, environment: Mapping[str, str]) -> Generator[Bank]:
    configuration = api.Configuration(host=url)
    configuration.proxy = proxy_for(url, environment)
    client = api.ApiClient(configuration)
    client.rest_client = connection = _Connection(configuration)
    client.user_agent = "hardwon"
    if key:
        client.set_default_header("Authorization", f"Bearer {key}")  # pyright: ignore[reportUnknownMemberType]
    with asyncio.Runner() as runner:
        try:
            yield Bank(client, runner, name, key)
        finally:
            runner.run(connection.close())
