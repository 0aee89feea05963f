"""Retrieval: from a fault or a query to cards and results."""
