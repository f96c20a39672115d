"""Running many workspaces on one machine: worker processes, fair shares, quotas and the store."""
