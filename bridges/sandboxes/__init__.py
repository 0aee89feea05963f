"""Where the commands of a test case run, and what confines the agent of an evaluation."""
