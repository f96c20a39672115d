"""The run that a new visitor sees."""

# Eight units in a layer fit on screen in one column. With batches of 100, this network solves the spiral in
# about ten seconds at the usual speed.
FIRST_RUN = {"seed": 5, "model": {"hidden": [8, 8]}, "train": {"batch_size": 100}}
