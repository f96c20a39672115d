"""Tables as people save them: bytes, then records, a grid of cells, typed columns and at last a source."""
