"""What a page and a workspace say to each other."""
