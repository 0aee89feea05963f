"""The team hub: a PostgreSQL database that the team runs itself."""
