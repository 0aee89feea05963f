"""`semantic on` and `semantic off`."""

from argparse import Namespace

from ...bridges import embedders
from ...bridges.settings.files import Draft
from ...protocol.errors import for_people_only
from ...protocol.messages import Job, ManageJobs
from ...protocol.settings import load_settings
from ..client import Client
from ..output import report


def semantic(args: Namespace) -> None:
    client = Client.here()
    for_people_only(client.by, "switch this")
    settings = {"semantic": "off"}
    if args.switch == "on":
        model = args.ollama or args.model
        settings = {"semantic": "ollama" if args.ollama else "onnx", "semantic_model": model}
        if not args.ollama:
            embedders.download(model, client.home)
        embedder = embedders.open_embedder(load_settings(client.home, **settings), client.home)
        embedder.embed(["ready"])  # Before the settings name a model that does not work.
    draft = Draft()
    draft.edit_toml(client.home / "config.toml", lambda config: config.update(settings))
    draft.commit()
    client.stop()
    done = "off"
    if args.switch == "on":
        client.about_project(ManageJobs(action="run"), list[Job])
        done = "on. Memories are indexed in the background; see `hardwon jobs`"
    report(args, settings, f"Semantic search is {done}.")
