from . import additional_context, command_hooks


def conversations(project, scratch):
    return [command_hooks("claude-code", project, scratch)]


def context(event, reply):
    tools = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
    events = ("SessionStart", "SubagentStart", "UserPromptSubmit", *tools)
    return additional_context(event, reply, events)
