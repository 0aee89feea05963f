"""The tools with which a working agent reports something."""

from msgspec import UNSET

from ...protocol import cards
from ...protocol.cases import Feedback, Reported
from ...protocol.messages import DeclareUse
from ...protocol.tasks import Contract, Task, UpdateTask
from .pages import Supervisor, as_id
from .tools import FeedbackArguments, HintArguments, TaskArguments, UseArguments


def update_task(arguments: TaskArguments, supervisor: Supervisor) -> str:
    given = {name: getattr(arguments, name) for name in Contract.__struct_fields__}
    update = UpdateTask(
        new=not arguments.version,
        version=arguments.version or None,
        contract={name: value for name, value in given.items() if value is not UNSET},
        status=None if arguments.status is UNSET else arguments.status,
        needs_conversation=True,
    )
    found = supervisor.about_project(update, list[Task])
    return cards.task_card(found[0]) if found else "No task is declared. Give a goal to begin one."


def give_feedback(arguments: FeedbackArguments | HintArguments, supervisor: Supervisor) -> str:
    if isinstance(arguments, HintArguments):
        feedback = Feedback(kind="bad hint", text=arguments.text, memory=as_id(arguments.id))
    else:
        feedback = Feedback(
            kind=arguments.kind,
            text=arguments.text,
            case=as_id(arguments.case),
            memory=as_id(arguments.id),
            revision=arguments.revision or None,
        )
    reported = supervisor.about_project(feedback, Reported)
    recorded = f"Recorded in case {reported.case.id}, now at revision {reported.case.revision}."
    if not (memory := reported.case.memory):
        return recorded
    if reported.state == "disputed":
        return f"{recorded} {memory} is not injected until a person has settled this."
    return f"A person has settled this same report already, and {memory} is {reported.state}."


def declare_use(arguments: UseArguments, supervisor: Supervisor) -> str:
    use = DeclareUse(id=as_id(arguments.id), revision=arguments.revision or None)
    return f"Recorded: you used revision {supervisor.about_project(use, int)} of {use.id}."
