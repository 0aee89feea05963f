"""The errors that are meant for users."""


class HardwonError(Exception):
    """Something was refused or failed. The message is one line, with cause and remedy."""


class Unavailable(HardwonError):
    """An actor did not take the request. Asking again later is safe."""


UNKNOWN_CONVERSATION = "Hardwon cannot tell which conversation this is, and does not guess."


class UnreadablePayload(HardwonError):
    """A host sent something that its bridge cannot parse."""
