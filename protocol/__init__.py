"""Messages, domain types and the wire: what every other layer agrees on."""
