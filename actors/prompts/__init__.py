"""What a user's prompt says: which part was typed, and whether any of it is a rule."""
