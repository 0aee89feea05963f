"""Hardwon's entries in the hosts, the files that its hook client needs, and news of releases."""
