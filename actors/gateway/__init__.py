"""The gateway: translate, redact, journal, reply."""
