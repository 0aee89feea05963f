"""The scheduler: durable background jobs."""
