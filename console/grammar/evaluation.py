"""The command that measures whether memory helps."""

from ...bridges.hosts import SESSION_VARIABLES as HOSTS
from .arguments import Commands, add_yes, name, number, text


def add_to(commands: Commands) -> None:
    summary = "run tasks with and without memory, and compare"
    command = commands.add("eval", "evaluation.evaluate", summary)
    command.add_argument("verb", type=name, choices=["freeze", "run", "report"])
    command.add_argument(
        "name",
        nargs="?",
        metavar="NAME",
        help="the evaluation, or its folder if it has a /; default: by its options, or the last",
    )

    add = command.add_argument_group("what is frozen; `run` freezes first if need be").add_argument
    add("--host", type=name, choices=list(HOSTS), help="whose agent does the tasks")
    add("--command", dest="line", type=text, metavar="LINE", help="your own; it reads the prompt")
    add("--model", type=text, help="default: the one in the host's settings")
    add("--suite", metavar="FILE", help="TOML with [[case]] tables; default: the shipped suite")
    add("--repeats", type=number, metavar="N", help="of each task in each arm, 2 to 50; default 2")
    add("--seed", type=number, metavar="N", help="of the order and the bootstrap; default 1")
    add("--seconds", type=number, metavar="N", help="that a run may take; default 600")
    add("--pass", dest="variables", action="append", metavar="VARIABLE", help="give runs this too")
    add("--unsandboxed", action="store_true", help="confine neither the agent nor the checks")
    model = command.add_mutually_exclusive_group().add_argument
    model("--real-model", action="store_true", help="your command or local server is no script")
    model("--synthetic", action="store_true", help="the model is scripted")

    add = command.add_argument_group("run").add_argument
    add("--tokens", type=number, metavar="N", help="begin no run after N; default 300,000 a run")
    add_yes(add)
