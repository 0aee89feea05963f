"""The notifier: the live feed."""
