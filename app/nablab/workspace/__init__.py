"""A tab's runs and the clock that moves them. All of this runs in a worker process."""
