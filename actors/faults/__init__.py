"""What a command's output says went wrong."""
