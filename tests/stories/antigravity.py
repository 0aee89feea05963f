import json

from . import PAYLOADS, moved, place

FOLDER = PAYLOADS / "antigravity"


def conversations(project, scratch):
    def sample(name):
        return json.loads(moved(FOLDER / f"{name}.json", project, scratch))

    def model_calls(payload, *steps):
        numbers = ({"invocationNum": n, "initialNumSteps": s} for n, s in enumerate(steps))
        return [("PreInvocation", payload | each) for each in numbers]

    start = sample("01-SessionStart")
    place(FOLDER / "transcript_full.jsonl", start["transcriptPath"], project, scratch)
    present = [
        ("SessionStart", start),
        *model_calls(sample("02-PreInvocation-prompt"), 2, 4, 7, 9),
        ("Stop", sample("07-Stop")),
    ]

    # Version 1.0 has no start, says less in each payload, and writes the shortened transcript.
    common = json.dumps(sample("extra-PostToolUse-1.0"))
    common = json.loads(common.replace("5b0c7d52", "01d01d01").replace("_full.jsonl", ".jsonl"))
    common = {k: v for k, v in common.items() if k not in ("toolCall", "stepIdx", "error")}
    place(FOLDER / "transcript-older.jsonl", common["transcriptPath"], project, scratch)
    stop = common | {"terminationReason": "NO_TOOL_CALL"}
    return [present, [*model_calls(common, 1, 3, 5, 7), ("Stop", stop)]]


def context(event, reply):
    if json.loads(reply) == {}:
        return ""
    text = json.loads(reply)["injectSteps"][0]["ephemeralMessage"]
    assert json.loads(reply) == {"injectSteps": [{"ephemeralMessage": text}]}
    assert event in ("SessionStart", "PreInvocation") and text
    return text
