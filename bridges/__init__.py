"""All that is known about each agent host."""
