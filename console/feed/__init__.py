"""The live feed, as `hardwon tail` and the Live page follow it."""
