"""`semantic on` and `semantic off`."""

from argparse import Namespace

from ...bridges import embedders
from ...bridges.settings_files import edit_toml
from ...protocol.errors import HardwonError
from ...protocol.messages import Job, ManageJobs
from ...protocol.settings import load_settings
from ..client import Client, run_by_agent
from ..output import report


def semantic(args: Namespace) -> None:
    if run_by_agent():
        raise HardwonError("Only a person can switch this. Run it in a terminal of your own.")
    client = Client.here()
    settings = {"semantic": "off"}
    if args.switch == "on":
        model = args.ollama or args.model
        settings = {"semantic": "ollama" if args.ollama else "onnx", "semantic_model": model}
        if not args.ollama:
            embedders.download(model, client.home)
        embedders.open_embedder(load_settings(client.home, **settings), client.home).embed(
            ["ready"]
        )
    edit_toml(client.home / "config.toml", lambda config: config.update(settings))
    client.stop()
    if args.switch == "on":
        client.about_project(ManageJobs(action="run"), list[Job])
    done = (
        "on. Memories are indexed in the background; see `hardwon jobs`"
        if args.switch == "on"
        else "off"
    )
    report(args, settings, f"Semantic search is {done}.")
