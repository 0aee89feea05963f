import sys

from . import footprint, interfaces, under_load
from .sheet import Sheet
from .store import seeded

SIZES = (1_000, 100_000, 1_000_000)
SEARCHED, LOADED = 10_000, 100_000  # The sizes that those targets are for.


def main(sizes):
    sheet = Sheet()
    for size in sizes:
        with seeded(size) as shop:
            interfaces.measure(shop, sheet.at(size))
            if size == LOADED:
                under_load.hooks_beside_an_import(shop, sheet)
    if {100_000, 1_000_000} <= {*sizes}:
        sheet.compare(1_000_000, 100_000, interfaces.HOOK_TARGETS, at_most=1.5)
    with seeded(SEARCHED) as shop:
        interfaces.search_inside(shop, sheet.at(SEARCHED))
    sheet.at(0)
    under_load.events_over_the_socket(sheet)
    under_load.an_import(sheet)
    footprint.disk_per_event(sheet)
    footprint.default_installation(sheet)
    return f"Missed: {'; '.join(sheet.missed)}." if sheet.missed else 0


sys.exit(main([*map(int, sys.argv[1:])] or SIZES))
