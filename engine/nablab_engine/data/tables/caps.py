"""Size limits of tables."""

CATEGORIES = 100  # the commonest of a column get an input each
WORKBOOK_BYTES = 500_000_000  # unpacked
WORKBOOK_CELLS = 20_000_000
