"""What the bridges share in installing Hardwon: edits of a host's settings, and what goes there."""
