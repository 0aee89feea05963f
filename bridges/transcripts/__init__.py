"""What the bridges share in reading a host's transcripts."""
