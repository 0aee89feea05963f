"""`updates`."""

import time
from argparse import Namespace

from ...bridges.release_feed import newer_than
from ...protocol.errors import HardwonError, for_people_only
from ...protocol.text import date
from ..client import caller
from ..home import data_folder
from ..install import update_check as check
from ..output import report

_SNOOZE_DAYS = 7


def updates(args: Namespace) -> None:
    home = data_folder()
    state = check.load(home)
    match args.verb:
        case "on":
            for_people_only(caller(), "switch on the update check")
            if not (args.value or "").lower().startswith(("https://", "http://")):
                args.usage_error("give the address of the release feed")
            state = check.State(feed=args.value)
        case "off":
            state = check.State()
        case "snooze":
            if not (days := args.value or str(_SNOOZE_DAYS)).isdecimal() or len(days) > 4:
                args.usage_error("give a number of days")
            state.snoozed_until, state.told = time.time() + int(days) * check.DAY_S, ""
        case "check" if state.feed:
            own, newer, trouble = check.own_version(), state.newer, ""
            try:
                newer = newer_than(own, state.feed)
            except HardwonError as error:
                trouble = str(error)
            state = check.load(home)  # It may have been switched off or snoozed meanwhile.
            state.checked_at, state.trouble = time.time(), trouble
            state.newer, state.than = newer, own
        case _:  # A look saves nothing, or it could undo what a check has found meanwhile.
            return report(args, state, _in_words(state))
    check.save(home, state)
    return report(args, state, _in_words(state))


def _in_words(state: check.State) -> str:
    if not state.feed:
        return "The update check is off. Switch it on with `hardwon updates on FEED`."
    if state.snoozed_until > time.time():
        return f"The update check is snoozed until {date(state.snoozed_until)}."
    if not state.than:
        return "The update check is on. It reads the feed at most once a day, after a command."
    news = f"Hardwon {state.newer} is out." if state.newer else "There is no newer release."
    return f"{date(state.checked_at)}: {state.trouble or news}"
