"""The run that a new visitor sees."""

# Eight units in a layer fit on screen in one column. With this seed and batch size, the network solves the
# spiral in ten seconds at the usual speed, and it has two dead units to show that those are normal.
FIRST_RUN = {"seed": 23, "model": {"hidden": [8, 8]}, "train": {"batch_size": 100}}
