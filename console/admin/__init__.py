"""What `hardwon admin`, `history review` and the Admin page share."""
