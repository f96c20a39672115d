"""The training step, the state that it moves, and the run that records and replays it."""
