"""The encoder: search by meaning, in a process of its own. It runs only if switched on."""
