"""All SQL. Reads take a connection; writes are returned as statements for one transaction."""
