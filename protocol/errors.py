"""The errors that are meant for users."""


class HardwonError(Exception):
    """Something was refused or failed. The message is one line, with cause and remedy."""


class Unavailable(HardwonError):
    """An actor did not take the request. Asking again later is safe."""


UNKNOWN_CONVERSATION = "Hardwon cannot tell which conversation this is, and does not guess."
NOT_HINTED = "That candidate was not hinted at in this conversation."


def for_people_only(by: str, verb: str) -> None:
    if by != "person":
        raise HardwonError(f"Only a person can {verb}. Run this in a terminal of your own.")


class UnreadablePayload(HardwonError):
    """A host sent something that its bridge cannot parse."""
