"""Text as terms: what the index stores, and what the gate weighs."""
