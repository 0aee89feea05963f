"""The hosts, as agents that work on the tasks of an evaluation."""

from ..protocol.worker import Worker
from .hosts import HOSTS
from .registry import Registry

WORKERS = Registry[Worker]({name: f"{name}.worker" for name in HOSTS}, "WORKER")
