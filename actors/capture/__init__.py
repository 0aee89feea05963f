"""Capture: from events to recoveries."""
