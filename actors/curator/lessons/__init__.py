"""What a reviewer draws from a case: its evidence, and whether it waits for a person."""
