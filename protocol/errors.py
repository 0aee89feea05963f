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


def lacks_extra(feature: str, extra: str) -> HardwonError:
    """It names no package to fetch, since Hardwon is in no index."""
    return HardwonError(
        f"{feature} needs the extra `{extra}`. In Hardwon's clone, run "
        f"`python3 dev.py uv tool install --force '.[{extra}]'`, with any others that you use."
    )


class UnreadablePayload(HardwonError):
    """A host sent something that its bridge cannot parse."""
