from . import additional_context, command_hooks


def conversations(project, scratch):
    return [command_hooks("codex", project, scratch)]


def context(event, reply):
    events = ("SessionStart", "SubagentStart", "UserPromptSubmit", "PreToolUse", "PostToolUse")
    return additional_context(event, reply, events)
