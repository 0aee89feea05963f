"""The console's addresses, and how a page's answer becomes a response."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import trio
from starlette.applications import Starlette
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...protocol.errors import HardwonError, Unavailable
from ..client import Client
from .access import WebAccess
from .pages import admin, feed, health, history, live, memory, overview, review, skills
from .rendering import environment, render
from .visit import Done, View, Visit
from .wording import Wording, language_for

Page = Callable[[Visit], View | Response]
Action = Callable[[Visit], Done | Response]

_KEPT_RECEIPTS = 100

# Each with what its forms do.
_PAGES: dict[str, tuple[Page, Action | None]] = {
    "/": (overview.page, None),
    "/memory": (memory.listing, None),
    "/memory/{id}": (memory.detail, memory.act),
    "/review": (review.page, review.decide),
    "/skills": (skills.listing, skills.propose),
    "/skills/{id}": (skills.detail, skills.act),
    "/skills/episode/{id}": (skills.episode, None),
    "/live": (live.page, None),
    "/live/feed": (feed.feed, None),
    "/conversation/{id:path}": (live.conversation, None),
    "/admin": (admin.page, admin.act),
    "/history": (history.page, history.act),
    "/health": (health.page, None),
}


@dataclass
class _Console:
    client: Client
    access: WebAccess
    root: str
    receipts: dict[str, list[str]] = field(default_factory=dict[str, list[str]])

    async def respond(self, page: Page, action: Action | None, request: Request) -> Response:
        async with request.form(max_files=0) as form:
            fields = [
                (name, str(value).replace("\r\n", "\n")) for name, value in form.multi_items()
            ]
        query = dict(request.query_params)
        if after := request.headers.get("last-event-id"):
            query["after"] = after
        language = language_for(query.get("lang", ""), request.headers.get("accept-language", ""))
        visit = Visit(
            client=self.client,
            path=request.url.path,
            id=request.path_params.get("id", ""),
            query=query,
            form=ImmutableMultiDict(fields),
            say=Wording(language),
            read_only=self.access.read_only,
        )
        acting = action if request.method == "POST" else None
        return await trio.to_thread.run_sync(self._answer, page, acting, visit)

    def _answer(self, page: Page, action: Action | None, visit: Visit) -> Response:
        """An action that is refused leads back to its page, with what was typed still there."""
        refusal, status = "", 200
        try:
            if action:
                return self._follow_up(visit, action(visit))
        except (HardwonError, OSError) as error:
            refusal, status = str(error), 409
        try:
            view = page(visit)
        except (HardwonError, OSError) as error:
            view, refusal = View("trouble.html", {}), refusal or str(error)
            status = 503 if isinstance(error, Unavailable | OSError) else 400
            status = 404 if status == 400 and (visit.id or page is _nowhere) else status
        if isinstance(view, Response):
            return view
        receipt = self.receipts.get(visit.query.get("said", ""), [])
        return HTMLResponse(
            render(visit, view, root=self.root, receipt=receipt, refusal=refusal), status
        )

    def _follow_up(self, visit: Visit, result: Done | Response) -> Response:
        """By a redirect, so that reloading the page repeats nothing."""
        if isinstance(result, Response):
            return result
        self.receipts[key := secrets.token_hex(4)] = result.lines
        for old in list(self.receipts)[:-_KEPT_RECEIPTS]:
            self.receipts.pop(old, None)
        return RedirectResponse(
            visit.link(result.path, said=key) if result.path else visit.here(said=key), 303
        )


def _nowhere(visit: Visit) -> View:
    raise HardwonError(visit.say("There is no such page."))


def make_app(client: Client, access: WebAccess) -> Starlette:
    console = _Console(client, access, client.status().root)
    for name in environment().list_templates():  # Or the first visit of each page would wait.
        environment().get_template(name)
    routes = [
        Route(
            path,
            partial(console.respond, page, action),
            methods=["GET", "POST"] if action else ["GET"],
        )
        for path, (page, action) in _PAGES.items()
    ]
    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    elsewhere = Route("/{rest:path}", partial(console.respond, _nowhere, None))
    return Starlette(routes=[*routes, static, elsewhere])
