"""Train the describer: the networks behind `identify --describe` and `search`."""
