"""Plans and batches as lines for a person."""

from collections import defaultdict
from collections.abc import Sequence

from ...protocol.batches import MATERIALS, Account, Item, LeftOut, Material
from ...protocol.text import count, date

_NOUNS: dict[Material, str] = {
    "transcript": "transcript",
    "instructions": "instruction file",
    "document": "document",
    "named": "named file",
    "commit": "commit",
    "source": "source file",
}
_EXAMPLES = 3
_BAR = 24


def size(number: float) -> str:
    for unit, length in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if number >= length:
            return f"{number / length:.1f} {unit}"
    return f"{number:.0f} B"


def to_be_read(items: Sequence[Item], in_full: bool) -> list[str]:
    lines: list[str] = []
    for material in MATERIALS:
        if own := [item for item in items if item.material == material]:
            hosts = ", ".join(dict.fromkeys(item.host for item in own))
            what = count(len(own), _NOUNS[material])
            lines.append(
                f"  {what:<24} {size(sum(item.size for item in own)):>10}  {hosts}".rstrip()
            )
            lines += [f"    {_name(item.name)}" for item in own if in_full]
    return ["To be read:", *lines] if lines else []


def coverage(left_out: Sequence[LeftOut], in_full: bool) -> list[str]:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for each in left_out:
        by_reason[each.why].append(_name(each.name))
    lines: list[str] = []
    is_cut = False
    for why, names in sorted(by_reason.items(), key=lambda pair: -len(pair[1])):
        head = f"  {why} ({len(names):,}):"
        if in_full:
            lines += [head, *(f"    {name}" for name in names)]
        else:
            is_cut |= len(names) > _EXAMPLES
            more = ", …" if len(names) > _EXAMPLES else ""
            lines.append(f"{head} {', '.join(names[:_EXAMPLES])}{more}")
    heading = "Left out (--all names each):" if is_cut else "Left out:"
    return [heading, *lines] if lines else []


def _name(name: str) -> str:
    return name.partition("\n")[0]  # A transcript's has a line for each of its files.


def headline(account: Account) -> str:
    waits = f": {account.waits}" if account.waits else ""
    return f"{account.id}  {date(account.at)}  {account.state}{waits}"


def outcome(account: Account) -> list[str]:
    read = (
        (f"{tally.read:,} of " if tally.read < tally.listed else "")
        + count(tally.listed, _NOUNS[material])
        for material, tally in account.materials.items()
    )
    found = (
        count(account.recoveries, "recovery", "recoveries"),
        count(account.corrections, "correction"),
        count(account.orders, "standing order"),
    )
    rows = {
        "Read": ", ".join(read),
        "Found": ", ".join(found) if "transcript" in account.materials else "",
    }
    if account.archived:
        rows["Archived"] = f"{count(account.archived, 'section')}, for search"
    if account.reviewed:
        published = count(account.published, "lesson")
        rows["Reviewed"] = f"{account.reviewed:,} cases, sections and commits, by a model"
        rows["Published"] = f"{published}; {account.for_a_person:,} left for you"
    if account.removed:
        rows["Removed"] = f"the old text of {count(account.removed, 'file')}"
    return [f"  {name:<9} {value}" for name, value in rows.items() if value]


def progress(account: Account) -> str:
    tallies = account.materials
    done = sum(tally.size_done for tally in tallies.values())
    whole = sum(tally.size for tally in tallies.values())
    share = done / max(whole, 1)
    doing = (
        f"{_NOUNS[m]}s {t.read:,}/{t.listed:,}" for m, t in tallies.items() if t.read < t.listed
    )
    goes_on = account.waits in ("running", f"{account.id} is being read")
    bar = "█" * int(share * _BAR)
    return f"{bar:░<{_BAR}} {share:.0%} {next(doing, '') if goes_on else account.waits}"
