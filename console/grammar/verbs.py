"""What each verb of a command does, for the help and the reference. Only they import it."""

VERBS = {
    "history": {
        "scan [FILE…]": "list what would be read and left out; it changes nothing",
        "absorb [FILE…]": "do the same, then ask, read, and show the top stumbles",
        "status [BATCH]": "list the last 20 batches, with counts and coverage",
        "cancel": "end the batch that is being read, or its review",
        "review [BATCH]": "ask, and have a model draw lessons from a batch",
    },
    "eval": {
        "freeze [NAME]": "copy the repositories, the checks and the memory, and note their hashes "
        "with the model and the host's version; it calls no model",
        "run [NAME]": "freeze if need be, make the runs that are left, and report",
        "report [NAME]": "write the report anew, also of an unfinished evaluation",
    },
    "review": {
        "list": "list disputes, proposals, conflicts, candidates and risky fixes",
        "show ID": "show one of them with its evidence",
        "approve ID…": "publish it, or carry it out; a recovery becomes knowledge",
        "reject ID…": "turn it down",
        "defer ID…": "put it off",
    },
    "release": {
        "list": "list the releases, newest first",
        "create": "make one, unless nothing has changed since the last",
        "show [RELEASE]": "print its manifest",
        "diff [FROM [TO]]": "show what was added, withdrawn and revised, with the lines "
        "that differ; by default from the last release to now",
        "rollback RELEASE": "say what going back to it will do, ask, and do it",
        "daily on|off": "have one made each day in this project",
    },
    "team": {
        "status": "show the hub, the last sync, what waits to be sent, and conflicts; "
        "it uses no network",
        "init [NAME]": "set up what is missing at the hub, and say who has access; "
        "run it again to change that",
        "join [NAME]": "sync this project from now on; it sends nothing by itself",
        "share ID…": "send these, and each later edit and decision",
        "rule TIER…": "show what the rule covers, ask, and share all of these tiers, now and later",
        "sync": "sync now",
        "install ID": "show a teammate's skill, ask, and write its files",
        "leave": "stop syncing, and set teammates' memories aside until you join again",
    },
    "hindsight": {
        "enable [URL]": "check the bank, ask, and sync; run again, it keeps what you do not give, "
        "and sends what the bank has lost",
        "status": "show what is there, waits or is parked; it uses no network",
        "sync": "sync now",
        "disable": "stop syncing",
    },
    "task": {
        "set [GOAL]": "change your open task, or begin one",
        "show": "show the task",
        "pause": "pause it, which voids its approval",
        "resume": "go on with it",
        "cancel": "end it for good",
    },
    "guard": {
        "status": "show the approval or why none holds, when a call was last seen, "
        "and the last denials",
        "off": "see no call in this project, as at first",
        "observe": "record what it would deny",
        "enforce": "deny each call that no approved rule covers",
        "approve [RULE…]": "approve the task with these rules; with none, renew the last ones",
    },
    "skill": {
        "list": "list each name with its version, its candidate's verdict and the next step",
        "show NAME": "show its text, gate, repair, test cases, episodes and files; "
        "or one episode with its trace, by its whole id",
        "draft [REQUEST]": "draft one from a request, a conversation or a file",
        "mine": "propose skills and test cases from work that recurs",
        "test NAME": "list or change its test cases",
        "check NAME": "run the gate; it exits 0 only on a pass",
        "repair NAME": "find the cause of a failure, and patch the skill if that is to blame; "
        "it exits 0 only if it was repaired",
        "cancel NAME": "end its check or repair",
        "promote NAME": "show the text or its changes, the gate and the files to be written, "
        "and ask",
        "rollback NAME": "show the changes, ask, and make an earlier text the next version, "
        "with no gate",
    },
    "admin": {
        "status": "show the settings, today's tokens, why it waits, and the last reviews",
        "enable [HOST…]": "review the work in these hosts from now on; "
        "run it again to change a setting",
        "disable [HOST…]": "end that, and any call that is running; "
        "with no host, also a review of history",
        "run": "review all new evidence now, whether or not a stage has finished, and wait; "
        "the budget still holds",
        "retry [PACKET…]": "send again each packet whose call failed, "
        "or a named one whose reply was rejected",
    },
    "jobs": {
        "list": "list them, each with the reason for its wait",
        "run [JOB]": "have one run now",
        "cancel [JOB]": "take one out of the queue; it returns when there is work for it",
    },
    "config": {
        "list": "list every setting, and the file's path",
        "get KEY": "print its value",
        "set KEY [VALUE…]": "check a value and write it; a list is replaced whole",
        "unset KEY": "go back to the default",
        "explain KEY": "show its value, default, meaning and limits",
    },
    "project": {
        "list": "list each project's number, folders and size",
        "link PROJECT": "join this folder to that project, as after a move or a new clone",
        "forget [PROJECT]": "erase a project for good, as `forget` does a memory",
    },
    "updates": {
        "status": "show what the last check found",
        "on FEED": "read that address in the background, at most once a day",
        "off": "stop reading it",
        "check": "read it now",
        "snooze [DAYS]": "say nothing for 7 days, or for DAYS, and then remind you",
    },
}
