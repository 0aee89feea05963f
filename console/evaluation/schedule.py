"""The order of the runs."""

from .folder import hash_of
from .records import ARMS, Frozen, Slot


def slots_of(frozen: Frozen) -> list[Slot]:
    """A pair runs back to back, so that a slow hour of the service weighs on both of its arms.

    Which arm goes first alternates from each repeat of a task to the next, and among the tasks.
    The order goes by hashes, since another Python may shuffle in another way.
    """
    seed, names = frozen.terms.seed, [task.name for task in frozen.tasks]

    def shuffled(repeat: int) -> list[str]:
        return sorted(names, key=lambda name: hash_of([seed, repeat, name]))

    turn = {name: place + seed for place, name in enumerate(shuffled(1))}
    order = (
        (name, repeat, (turn[name] + repeat + second) % 2)
        for repeat in range(1, frozen.terms.repeats + 1)
        for name in shuffled(repeat)
        for second in (0, 1)
    )
    return [
        Slot(number=number, task=name, repeat=repeat, arm=ARMS[arm])
        for number, (name, repeat, arm) in enumerate(order, 1)
    ]
