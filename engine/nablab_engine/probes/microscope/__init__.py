"""The backprop microscope: one example and one weight, number by number."""
