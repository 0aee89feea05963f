"""A skill's candidates, its versions, and its files in the hosts' folders."""
