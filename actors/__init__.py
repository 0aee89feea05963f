"""The actors, the runtime that they live in, and the plain logic that they share."""
