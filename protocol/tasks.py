"""Tasks, and the guard that holds tool calls to them."""

from typing import Literal

from msgspec import Struct

from .errors import HardwonError
from .events import Place
from .memory import Author

Mode = Literal["analysis", "read_only", "implementation", "execute"]
Effect = Literal["read", "write", "execute", "network"]
TaskStatus = Literal["active", "paused", "delivered", "cancelled"]
GuardMode = Literal["off", "observe", "enforce"]

GUARD_IS_DOWN = (
    "[hardwon] The guard enforces this project's task and cannot be reached, so this call is "
    "denied. Try once more; then ask the user to run `hardwon status`."
)


class Contract(Struct, frozen=True, kw_only=True):
    """The goal and the scope. What is empty narrows nothing, but no paths means the checkout."""

    goal: str
    mode: Mode = "implementation"
    tools: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()  # From the top of the checkout.
    actions: tuple[Effect, ...] = ()
    budget: int = 0  # Tool calls.
    stop: tuple[str, ...] = ()


class Task(Contract, frozen=True, kw_only=True):
    id: str
    status: TaskStatus = "active"
    revision: int = 0  # Of the contract.
    version: int = 0  # Of anything about it.
    by: Author  # Who last changed the contract.
    checkout: str
    conversation: str  # Empty if it is for each conversation in the checkout.
    active_since: float  # It grows within a checkout, even if the clock is set back.
    active_after: int | None = None  # The journal's last event then. Old versions kept none.

    def check_is_active(self) -> None:
        if self.status != "active":
            remedy = "Run `hardwon task resume` first." if self.is_open else "Declare a new task."
            raise HardwonError(f"{self.id} is {self.status}. {remedy}")

    @property
    def is_open(self) -> bool:
        return self.status in ("active", "paused")


class UpdateTask(Struct, tag="update_task", frozen=True, kw_only=True):
    """With nothing to change, it only asks. The reply lists the task, if there is one."""

    id: str = ""
    new: bool = False
    version: int | None = None
    contract: dict[str, object] = {}  # Some fields of a Contract.
    status: TaskStatus | None = None
    needs_conversation: bool = False  # Through MCP a task is never set for the whole checkout.


class Rule(Struct, frozen=True):
    tool: str
    action: Effect
    arguments: tuple[str, ...] = ()  # Those that hold paths.
    host: str = ""  # Hosts use the same names for different tools. Empty is for any.


class Basis(Struct, frozen=True, kw_only=True):
    """What stood when an approval was given. No clock decides what came after it."""

    task_version: int
    last_event: int
    account: float


class Approval(Struct, frozen=True, kw_only=True):
    task: str
    revision: int
    at: float
    rules: tuple[Rule, ...]
    roots: tuple[str, ...]  # With links and `..` resolved.
    basis: Basis | None = None  # Old versions kept none.


class ToolCall(Struct, frozen=True, kw_only=True):
    """A tool call that is about to be made."""

    session: str
    agent: str
    cwd: str
    call: str
    tool: str
    is_shell: bool
    arguments: dict[str, tuple[str, ...]]  # Those that could be paths.


class Judge(Struct, tag="judge", frozen=True, kw_only=True):
    """The reply is why the call is denied, or empty."""

    place: Place  # The one that is guarded.
    host: str
    conversation: str
    intent: ToolCall


class Judged(Struct, frozen=True):
    at: float
    conversation: str
    tool: str
    denial: str
    enforced: bool


class SetGuard(Struct, tag="set_guard", frozen=True, kw_only=True):
    mode: GuardMode | None  # With None, it only asks.
    task: str = ""


class ApproveRules(Struct, tag="approve_rules", frozen=True, kw_only=True):
    task: str
    revision: int
    rules: tuple[Rule, ...]


class GuardState(Struct, frozen=True, kw_only=True):
    mode: GuardMode
    task: Task | None
    approval: Approval | None
    void: str  # Why no approval holds.
    last_call_at: float | None
    denials: list[Judged]  # The last ones.


class AccountChanged(Struct, tag="account_changed", frozen=True):
    pass
