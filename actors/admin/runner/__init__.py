"""Runs one test case of a skill: a model proposes each action, and a broker performs it."""

from .driving import Runner
from .instructions import Question
from .machine import ended
from .workspace import Trial

__all__ = ["Question", "Runner", "Trial", "ended"]
