"""What goes to the team and to Hindsight, and what comes from the team's hub."""
