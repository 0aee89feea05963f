"""The grammar of the command line. It imports no command, so that each pays only for itself."""

from argparse import ArgumentParser

from . import governing, memories, running, tasks
from .arguments import Commands


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="hardwon",
        description="A local memory for coding agents: an error solved once is not solved twice.",
        epilog="Commands act on the project of the current folder. Begin with `hardwon demo`.",
    )
    commands = Commands(parser)
    for group in (running, memories, governing, tasks):
        group.add_to(commands)
    return parser
