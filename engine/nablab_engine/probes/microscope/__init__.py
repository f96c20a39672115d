"""The microscope behind the Backprop tab follows one example and one weight, number by number."""
