"""Tasks, and the rules that tool calls are held to."""
