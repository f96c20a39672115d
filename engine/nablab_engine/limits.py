"""Every size limit of the engine. Past one, the input is refused before any work is done."""

HIDDEN_LAYERS = 64
UNITS = 1024
CONV_BLOCKS = 4
FILTERS = 128
PARAMETERS = 5_000_000
# A step cannot be interrupted, so its arithmetic and its buffers are capped.
STEP_MULTIPLICATIONS = 10_000_000_000
STEP_VALUES = 30_000_000
STEPS = 1_000_000_000
CHANGES = 5_000
SAMPLES = 100_000
POINTS = 2_000
CLASSES = 100

RECIPE_BYTES = 2_000_000
TABLE_BYTES = 100_000_000
TABLE_ROWS = 1_000_000
TABLE_COLUMNS = 2_000
IMAGE_BYTES = 1_000_000_000
IMAGE_SIDE = 256
