"""The admin's work on skills: drafts, gates, repairs and promotions."""
