"""The curator: the only writer of memories."""
