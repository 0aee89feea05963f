"""What the stories of the hosts with a plugin share."""

import json
from pathlib import Path

PAYLOADS = Path(__file__).parents[1] / "payloads"


def moved(text, project):
    """JSON whose recorded folder is `project`."""
    return text.replace("/home/dev/shop", json.dumps(str(project))[1:-1])


def forwarded(folder, project):
    return [
        (file.stem[3:], json.loads(moved(file.read_text("utf-8"), project)))
        for file in sorted((PAYLOADS / folder).glob("0*.json"))
    ]


def context(event, reply):
    if not reply:
        return ""
    fields = json.loads(reply)
    assert event in ("prompt", "after-tool") and list(fields) == ["context"]
    return fields["context"]
