"""What a likeness in meaning is worth beside shared words. The scale is all-MiniLM-L6-v2's."""

from collections.abc import Sequence

_UNRELATED = 0.4  # The cosine of two texts about software that have nothing else in common.
_WORDS_PER_COSINE = 6
_LEAST_FOR_A_SEARCH = 0.25

Nearest = Sequence[tuple[int, float]]  # Memories' numbers, each with its cosine.


def bonuses(nearest: Nearest) -> dict[int, float]:
    """In the gate's unit, which is one shared word."""
    return {
        n: (cosine - _UNRELATED) * _WORDS_PER_COSINE for n, cosine in nearest if cosine > _UNRELATED
    }


def ranked(nearest: Nearest) -> list[int]:
    return [number for number, cosine in nearest if cosine >= _LEAST_FOR_A_SEARCH]
