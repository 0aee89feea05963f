"""Skills through each interface: `python -m benchmarks.skills [EVENTS MEMORIES]`.

Commands and hooks are timed as in `speed`. The gate's model answers at once, so its time is
Hardwon's own. Exits 1 if a target is missed.
"""

import itertools
import statistics
import sys

from tests import skill_folders
from tests.admin_lab import reviewer_for
from tests.lab import ids
from tests.mcp_client import serve
from tests.skill_lab import NAME, Studio
from tests.web_lab import console_of

from . import seconds
from .large_store import large_store
from .texts import WORDS, text
from .timing import ratios

SKILLS, EPISODES, FILES, ROUNDS = 50, 100, 2_000, 31
TARGETS = {"prompt, with a skill's card": 2.0, "prompt, with a draft's card": 2.0, "skill": 15}
ASKED = "Please add the Dutch language to our greetings."


def time_the_gate(studio):
    studio.ready()
    print(f"A gate of 2 runs and 6 calls, on 2 files: {seconds(studio.check):.1f} s")
    for number in range(FILES):
        (studio.start / f"{number}.txt").write_text(text(300))
    print(f"The same on {FILES:,} files: {seconds(studio.check):.1f} s")
    promotion = seconds(lambda: studio.shop.cli("skill", "promote", NAME, "--yes"))
    print(f"Its promotion: {promotion:.2f} s")
    studio.shop.cli("admin", "disable")


def use_it(shop):
    for word in WORDS[1_000 : 1_000 + EPISODES]:
        chat = shop.chat()
        assert ids(chat.prompt(ASKED))
        chat.create(f"locales/{word}.txt", text(20))
        chat.passes(f"echo {word} >> locales/index")
        chat.passes("pytest -q", "3 passed")
        chat.stop("It is there.")
    shop.settle()


def time_hooks_and_commands(shop):
    goals = (f"Rebuild the {word} cache. Never touch {word}.db." for word in WORDS[2_000:])
    names = itertools.cycle(f"skill-{number}" for number in range(SKILLS))

    def with_a_draft():
        (chat := shop.chat()).start()
        shop.cli("skill", "draft", next(goals), CLAUDE_CODE_SESSION_ID=chat.fields["session_id"])
        return chat

    waiting = [with_a_draft() for _ in range(ROUNDS)]
    calls = {
        "prompt, with no card": lambda: shop.chat().prompt("Why is the total rounded twice?"),
        "prompt, with a skill's card": lambda: ids(shop.chat().prompt(ASKED))[0],
        "prompt, with a draft's card": lambda: ids(waiting.pop().prompt("Go ahead with it."))[0],
        "passing command": lambda: shop.chat().passes("make docs", text(300)),
        "a host loads a skill": lambda: shop.chat().tool(
            "PostToolUse", "Skill", {"skill": next(names)}, tool_response={"success": True}
        ),
        "skill": lambda: shop.text("skill"),
        "skill show": lambda: shop.text("skill", "show", NAME),
        "skill draft": lambda: shop.text("skill", "draft", next(goals)),
        "skill mine": lambda: shop.text("skill", "mine"),
    }
    missed = []
    for name, (ratio, took) in ratios(shop, calls, ROUNDS).items():
        print(f"{name:<30}{ratio:7.2f} x {took * 1000:7.0f} ms")
        missed += [name] * (ratio > TARGETS.get(name, ratio))
    return missed


def time_the_rest(shop):
    def median_ms(action):
        return 1000 * statistics.median(seconds(action) for _ in range(9))

    (chat := shop.chat()).start()
    with serve(shop.lab, shop.path, CLAUDE_CODE_SESSION_ID=chat.fields["session_id"]) as call:
        drafting = median_ms(lambda: call("task_update", skill=text(12), answer="changed"))
    print(f"A draft through MCP: {drafting:.0f} ms")
    with console_of(shop) as console:
        for path in ("/skills", f"/skills/{NAME}"):
            assert console.request(path)[0] == 200
            print(f"{path}: {median_ms(lambda path=path: console.request(path)):.0f} ms")


if __name__ == "__main__":
    with large_store(*map(int, sys.argv[1:])) as shop, reviewer_for(shop) as model:
        time_the_gate(Studio(model))
        for number in range(SKILLS):
            skill_folders.promote(shop, f"skill-{number}")
        use_it(shop)
        missed = time_hooks_and_commands(shop)
        time_the_rest(shop)
    sys.exit(f"Missed: {', '.join(missed)}." if missed else 0)
