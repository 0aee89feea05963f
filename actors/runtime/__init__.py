"""What every actor runs on: inboxes, cursors and supervision."""
