"""From generators and files to the arrays that a network trains on."""
