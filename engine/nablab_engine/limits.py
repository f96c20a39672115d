"""The limits on a recipe, and the main ones on a file. Past one, the input is refused by name.

A limit that belongs to one file format stands beside its reader. `training/cost.py` counts a run's memory.
"""

HIDDEN_LAYERS = 64
UNITS = 1024
CONV_BLOCKS = 4
FILTERS = 128
BLOCKS = 12
HEADS = 16
PARAMETERS = 5_000_000
# One layer's part of a step cannot be interrupted, so a step's arithmetic and buffers are capped.
STEP_MULTIPLICATIONS = 10_000_000_000
STEP_VALUES = 30_000_000
STEPS = 1_000_000_000
CHANGES = 5_000
# One step takes the lower count of changes, and up to the higher while they are cheap to make.
CHANGES_AT_ONE_STEP = (64, 1_000)
SAMPLES = 100_000
POINTS = 2_000
CLASSES = 100
SEQUENCE_LENGTH = 256
SEQUENCE_SYMBOLS = 4_000_000  # rows × length, with any padding
SWEEP_RUNS = 1_000  # in one sweep, seeds included

RECIPE_BYTES = 2_000_000
LINK_CHARACTERS = 200_000
SAVE_BYTES = 1_500_000_000  # unpacked
TABLE_BYTES = 100_000_000
TABLE_ROWS = 1_000_000
TABLE_COLUMNS = 2_000
TABLE_VALUES = 250_000_000  # rows × inputs, after one-hot encoding
CATEGORIES = 100  # the commonest of a column get an input each
WORKBOOK_BYTES = 500_000_000  # unpacked
WORKBOOK_CELLS = 20_000_000
TEXT_CHARACTERS = 2_000_000
IMAGE_BYTES = 1_000_000_000
IMAGE_SIDE = 256
READ_SECONDS = 120  # for an upload
