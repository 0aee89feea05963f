"""The one program. It imports nothing before it knows what it is asked to be."""

import sys


def main() -> int | str | None:
    match sys.argv[1:]:
        case ["supervise", home, *actor]:
            from . import daemon

            return daemon.main(home, *actor)
        case ["read-batch", home, project, batch]:
            from .history import reader

            return reader.main(home, int(project), batch)
        case ["exchange", home, project]:
            from .exchange import background

            return background.main(home, int(project))
        case ["keep-consoles", home]:
            from .opening import keeper

            return keeper.main(home)
        case ["sidecar", home]:
            from .opening import sidecar

            return sidecar.main(home)
        case ["hook", home, *arguments]:
            from ..bridges import hook_client

            return hook_client.main(home, arguments)
        case _:
            from . import command_line

            return command_line.run()


if __name__ == "__main__":
    sys.exit(main())
