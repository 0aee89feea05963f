"""Markdown in a project: the export, and the files that instruct its agents."""
