"""What a command line does, read with a shell parser and never run."""
