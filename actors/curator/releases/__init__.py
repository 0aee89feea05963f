"""Releases of a project's memory, and rolling back to one."""
