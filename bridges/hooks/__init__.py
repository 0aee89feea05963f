"""What the bridges share in reading a hook's payload and in replying to it."""
