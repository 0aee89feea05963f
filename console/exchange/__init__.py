"""Syncing with the targets. It runs in a command, or in a process that the envoy starts."""
