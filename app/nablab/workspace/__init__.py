"""A tab's runs, commands, views, jobs and frames. `local.py` drives them with no server, and `hosting` with one."""
