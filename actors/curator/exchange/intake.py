"""Take in the changes from the team's hub, each together with the cursor that passes it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from ....protocol.exchange import Arrival, Change, Content, Copy, Take, Taken
from ....protocol.governance import Decision
from ....protocol.identity import setting_of
from ....protocol.memory import Draft, Hold, Memory, Source, State
from ....protocol.text import digest
from ....storage import bans, copies, curation, history, memories, outbox, targets
from ....storage.statements import Statement
from ..context import Plan, RequestContext
from . import team_decisions
from .merging import merged


@dataclass
class _Intake:
    """Additions go together. A decision goes alone, since it must see all that came before it."""

    context: RequestContext
    has_bans: bool
    drafts: dict[str, tuple[Draft, Arrival]] = field(
        default_factory=dict[str, tuple[Draft, Arrival]]
    )
    fingerprints: set[str] = field(default_factory=set[str])
    known: dict[str, Copy] = field(default_factory=dict[str, Copy])  # What the hub has now.
    settled: list[tuple[str, int]] = field(default_factory=list[tuple[str, int]])
    decided: list[Statement] = field(default_factory=list[Statement])
    changed: dict[str, State] = field(default_factory=dict[str, State])
    counts: Counter[str] = field(default_factory=Counter[str])

    def take(self, arrival: Arrival) -> bool:
        """False if it must wait for the next transaction."""
        db, change = self.context.db, arrival.change
        if self.changed or (change and change.id in self.known):
            return False
        home = change and memories.home_and_tier(db, change.id)
        if not change or (home and home not in self._places_for(change)):
            self.counts["refused"] += 1
        elif home and (seen := history.made_at(db, change.id, change.made_at)):
            self._note_echo(arrival, change, seen)
        elif not arrival.is_last or not (home or change.content):
            self.counts["refused"] += arrival.is_last and arrival.is_unfit
        elif (home or change.state != "active") and self.known:
            return False
        elif home:
            self._merge(arrival, change)
        elif change.content:
            self._add(arrival, change, change.content)
        return True

    def _places_for(self, change: Change) -> list[tuple[int, str]]:
        """No id leads the hub to another project's memory, or to a record of work."""
        tiers = ["skill"] if change.tier == "skill" else ["recovery", "knowledge"]
        return [(self.context.project, tier) for tier in tiers]

    def _note_echo(self, arrival: Arrival, change: Change, seen: Decision) -> None:
        """It was made here, or taken in before. So a push needs no reply, and none can be lost."""
        db, project = self.context.db, self.context.project
        copy = _copy_of(arrival, change, seen.revision)
        past = history.of_memory(db, change.id)
        is_theirs = next(d.by for d in past if d.revision == seen.revision) == "teammate"
        self.known[change.id] = copy if is_theirs else replace(copy, teammate="")
        self.settled.append((change.id, seen.number))
        is_overtaken, is_known = past[-1].number > seen.number, copies.find(db, "team", change.id)
        if is_known and not is_overtaken:
            return
        ours, is_due = self._as_it_stands(change.id, is_known=bool(is_known))
        if not is_known:
            self.decided.append(curation.save(ours))
            self.decided += [outbox.add(project, "team", [ours.id])] * (is_due and is_overtaken)
        if is_overtaken and arrival.is_last and not outbox.holds(db, "team", ours.id, seen.number):
            self.decided += team_decisions.against_an_older(self.context, ours, arrival, copy)

    def _as_it_stands(self, id_: str, is_known: bool) -> tuple[Memory, bool]:
        """And whether something was decided here that the hub has not seen."""
        db = self.context.db
        ours = memories.as_stored(db, id_)
        if is_known:
            return ours, outbox.holds(db, "team", id_)
        # After a time in another team, only its history tells that, and that it was set aside.
        last = history.of_memory(db, id_)[-1]
        if (ours.state, last.state) == ("deferred", "active"):
            ours = replace(ours, state="active")
        return ours, last.by != "teammate"

    def _bar_on(
        self, arrival: Arrival, change: Change, content: Content
    ) -> Hold | Literal["erased"] | None:
        """Whether its words were erased here, or else the hold if they were withdrawn."""
        if not (self.has_bans and arrival.digested):
            return None
        db, setting = self.context.db, setting_of(content.body, content.fault)
        essence = arrival.digested.essence
        whys = [
            ban.why
            for ban in bans.against(db, self.context.project, essence, arrival.fingerprint, setting)
            if ban.memory != change.id
            # Of two shared memories that say the same, one may give way to the other.
            and not (ban.why in ("superseded", "expired") and copies.find(db, "team", ban.memory))
        ]
        if "forgotten" in whys:
            return "erased"
        return "repeats what was withdrawn here" if whys else None

    def _add(self, arrival: Arrival, change: Change, content: Content) -> None:
        context, bar = self.context, self._bar_on(arrival, change, content)
        if bar == "erased":
            self.counts["refused"] += 1
            return
        fingerprint = arrival.fingerprint
        is_stored = memories.known_as(context.db, context.project, fingerprint)
        if is_stored or fingerprint in self.fingerprints:
            fingerprint = digest(change.id)  # Two have learned the same. They are twins.
        self.fingerprints.add(fingerprint)
        draft = Draft(
            fingerprint=fingerprint,
            tier=change.tier,
            origin="teammate",
            body=content.body,
            fault=content.fault,
            hold=arrival.hold or bar,
            triggers=arrival.triggers,
            source=_source_of(arrival, change, content, revision=1),
        )
        self.drafts[change.id] = draft, arrival
        self.known[change.id] = _copy_of(arrival, change, revision=1)
        self.counts["new"] += change.state == "active"
        self.counts["held"] += change.state == "active" and bool(draft.hold)
        if change.state != "active" or change.expires_at:
            self.decided += team_decisions.upon_arrival(context, draft, arrival, change)
        if change.state != "active":
            self.changed[change.id] = change.state

    def _merge(self, arrival: Arrival, change: Change) -> None:
        context, db = self.context, self.context.db
        known = copies.find(db, "team", change.id)
        base, (ours, is_due) = known or Copy(), self._as_it_stands(change.id, bool(known))
        if content := change.content:
            bar = self._bar_on(arrival, change, content)
            # No revision changes what kind of memory it is, or the steps of a fix.
            body = replace(content.body, kind=ours.body.kind, fix=ours.body.fix)
            if bar == "erased":
                change, arrival = replace(change, content=None), replace(arrival, is_unfit=True)
            else:
                change = replace(change, content=replace(content, body=body))
                arrival = replace(arrival, hold=arrival.hold or bar)
        arrival = replace(arrival, change=change)
        new, is_conflict = merged(ours, base, arrival, is_due)
        has_their_text = change.content and new.body == change.content.body
        copy = _copy_of(arrival, change, new.revision if has_their_text else base.revision)
        if new.revision == ours.revision:
            copy = replace(copy, teammate=base.teammate)
        self.known[change.id], self.changed[change.id] = copy, new.state
        self.counts["conflicts"] += is_conflict
        self.counts["refused"] += arrival.is_unfit
        self.counts["held"] += bool(new.hold) and not ours.hold
        source = change.content and _source_of(arrival, change, change.content, new.revision)
        self.decided += team_decisions.upon_change(context, ours, new, arrival, copy, source)
        if is_conflict:
            self.decided.append(team_decisions.conflict(context, ours, new, arrival))

    def statements(self) -> list[Statement]:
        drafts = [draft for draft, _ in self.drafts.values()]
        ready = [each.digested for _, each in self.drafts.values() if each.digested]
        return [
            *curation.add(self.context.project, drafts, ready, ids=list(self.drafts)),
            copies.save("team", self.known.items()),
            outbox.remove("team", self.settled),
            *self.decided,
        ]


def take(context: RequestContext, request: Take) -> Plan:
    position = targets.cursor(context.db, context.project)
    intake = _Intake(context, bans.any_in(context.db, context.project))
    target = targets.of(context.db, context.project).get("team")
    for arrival in request.arrivals if target and position == request.after else ():
        if not intake.take(arrival):
            break
        position = arrival.position
    taken = Taken(cursor=position, changed=intake.changed, **intake.counts)
    statements = [*intake.statements(), targets.move_cursor(context.project, position)]
    return Plan(statements, lambda _: taken)


def _copy_of(arrival: Arrival, change: Change, revision: int) -> Copy:
    return Copy(
        version=change.version,
        revision=revision,
        mark=arrival.mark,
        state=change.state,
        tier=change.tier,
        expires_at=change.expires_at,
        teammate=arrival.written_by,
        worked=change.content.worked if change.content else 0,
        tried=change.content.tried if change.content else 0,
    )


def _source_of(arrival: Arrival, change: Change, content: Content, revision: int) -> Source:
    """What another machine saw is only a report here, whatever it claims."""
    return Source(
        label=f"teammate {arrival.written_by}, revision {revision}",
        evidence="model_reported" if content.evidence == "model_reported" else "reported",
        at=change.made_at,
    )
