"""The paired evaluation: the same tasks with and without memory."""
