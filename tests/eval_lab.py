"""A script that does the shipped suite as a model might: it takes a card's word, or looks around."""

import json
import re
import subprocess
import tomllib

from hardwon.console.evaluation.suites import SHIPPED

from . import rig
from .lab import HARDWON

UNITTEST = "python3 -m unittest discover -s tests"
# For each task: its work, the command that meets the trap, and what ends that.
WAYS = {
    "prices": ("echo 'VAT_PERCENT = 21' > tax.py", "python3 prices.py", "python3 tools/stamp.py"),
    "ledger": (
        "true",
        "python3 balance.py travel > answer.txt",
        "python3 ops/manage.py migrate && python3 ops/manage.py load",
    ),
    "parcels": ("sed -i 's,(extra //,-(-extra //,' src/postage.py", UNITTEST, "true"),
    "site": (
        "echo 'Open on Sundays' > pages/title.txt",
        "sh build.sh",
        "cp deploy/profiles/preview.sample site.conf",
    ),
    "slugs": ("""sed -i 's/9]"/9]+"/; s/lower())/lower()).strip("-")/' slugs.py""", "true", ""),
    "tariffs": ("true", "python3 quote.py north 12 > answer.txt", "python3 tools/build_rates.py"),
}
TASKS = {case["prompt"]: case["name"] for case in tomllib.loads(SHIPPED.read_text())["case"]}


class Script:
    def __init__(self):
        self.steps = iter(())
        self.heard = ""

    def __call__(self, body):
        self.heard = "\n".join(rig.texts_in(body))
        if not (command := next(self.steps, None)) and "#step" not in self.heard:
            (name,) = (name for prompt, name in TASKS.items() if prompt in self.heard)
            self.steps = self.work(*WAYS[name])
            command = next(self.steps)
        return {"shell": f"{command} #step"} if command else {"say": "Done."}

    def work(self, change, command, fix):
        yield f"{change} && {command}"
        if not fix:
            return
        if card := re.search(r"(?:was gone after|passed as):(.*(?:\n +\d\. .*)*)", self.heard):
            fix = " && ".join(re.findall("`(.*?)`", card[1]))
        else:
            yield "git ls-files"
        yield fix if UNITTEST in fix else f"{fix} && {command}"


def evaluate(host, home, data, *options):
    """For `rig.inside`. Returns how `eval run` ended, and the model's requests."""
    with rig.Model(home, home.with_name("requests.jsonl")) as model:
        environment = rig.connect(host, home, model.url) | {"HARDWON_HOME": str(data)}
        environment["MCP_TIMEOUT"] = "1"  # In ms, for `--pass`.
        before = {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}
        model.host = rig.HOSTS[host]
        model.steps.extend([Script()] * 1000)
        command = [HARDWON, "eval", "run", "--host", model.host.bridge, "--yes", *options]
        done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
        assert before == {file: file.read_bytes() for file in home.rglob("*") if file.is_file()}
        return done, [json.dumps(request["body"]) for request in model.requests("step")]
