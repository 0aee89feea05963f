"""What the encoder needs from a model."""

from collections.abc import Sequence
from typing import Protocol


class Embedder(Protocol):
    name: str  # Vectors of different models are never compared.

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Blocks. Raises HardwonError if the model cannot be reached."""
        ...
