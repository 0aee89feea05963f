"""A draft's text under a new intent. Its steps stay, whoever wrote them."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from ....protocol.memory import Body, Intent
from ...skills import assembly, markdown
from ...skills.likeness import likeness, overlap, terms

_LIFTED = "No longer asked: "
_MARKS = re.compile(rf"^\s*(?:[-*+] |\d+[.)] )?(?:{_LIFTED})?|[\\`]|\*\*")


def restated(old: Body, intent: Intent) -> Body:
    was = old.intent or Intent(goal=intent.goal)
    gone, come = _beyond(was, intent), _beyond(intent, was)
    # What comes is taken out too, so that it stands once, and no longer as lifted.
    rules = {*gone.prohibitions, *come.prohibitions}
    listed = {
        "Goal": [gone.goal],
        "Deliverables": [*gone.deliverables, *come.deliverables],
    }
    sections, struck = dict[str, str](), set[str]()
    for heading, text in markdown.sections_of(old.conclusion).items():
        rest, found = _without(text, {*rules, *listed.get(heading, ())} - {""})
        struck |= found
        if "\n" in rest or not (found and heading):
            sections[heading] = rest

    def lifted(items: tuple[str, ...], standing: tuple[str, ...]) -> tuple[str, ...]:
        """Those that the text may still ask for, in a step or in other words."""
        return tuple(
            f"{_LIFTED}{item}"
            for item in items
            if (item not in struck or any(item in text for text in sections.values()))
            and all(likeness(item, other) != "same" for other in standing)
        )

    news = Intent(
        goal=come.goal,
        prohibitions=come.prohibitions + lifted(gone.prohibitions, intent.prohibitions),
        deliverables=come.deliverables + lifted(gone.deliverables, intent.deliverables),
    )
    new = assembly.assemble(old.title, news, [])
    for heading, text in markdown.sections_of(new.conclusion).items():
        lines = text.partition("\n\n")[2]
        sections[heading] = f"{sections[heading]}\n{lines}" if heading in sections else text
    goal_first = sorted(sections, key=lambda heading: (heading != "", heading != "Goal"))
    text = "\n\n".join(filter(None, map(sections.get, goal_first if come.goal else sections)))
    description = new.conditions if come.goal else old.conditions
    return replace(old, conditions=description, conclusion=text, intent=intent)


def _beyond(one: Intent, other: Intent) -> Intent:
    return Intent(
        goal="" if one.goal == other.goal else one.goal,
        prohibitions=tuple(each for each in one.prohibitions if each not in other.prohibitions),
        deliverables=tuple(each for each in one.deliverables if each not in other.deliverables),
    )


def _without(text: str, items: Collection[str]) -> tuple[str, set[str]]:
    """Without the lines that say just one of the items. The second is those items."""
    wanted = {item: (bare := _bare(item), terms(bare)) for item in items}
    kept, found = list[str](), set[str]()
    for line in text.split("\n"):
        words = terms(said := _bare(line))
        same = {
            item
            for item, (bare, its) in wanted.items()
            if said == bare
            or (words and overlap(words, its) >= 0.5 and likeness(said, bare) == "same")
        }
        if same and not line.startswith("#"):
            found |= same
        else:
            kept.append(line)
    return "\n".join(kept).strip("\n"), found


def _bare(line: str) -> str:
    return _MARKS.sub("", line).rstrip(" .。").casefold()
