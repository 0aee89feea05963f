"""A user's own agent, for `eval --command`. Its prompt is a shell script, in which `$FOUND` is what
memory holds. It reports one tool call and its tokens."""

import json
import os
import subprocess
import sys

found = ""
if os.environ["HARDWON_DISABLED"] == "0":
    search = [sys.argv[1], "search", "colour of the staging door"]
    found = subprocess.run(search, capture_output=True, text=True, check=True).stdout
print(json.dumps({"tool_calls": 1, "input_tokens": 701, "output_tokens": 20}), flush=True)
sys.exit(
    subprocess.run(["sh", "-c", sys.stdin.read()], env=os.environ | {"FOUND": found}).returncode
)
