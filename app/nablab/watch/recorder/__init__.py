"""The part that runs in the script's own process. It imports nothing of nablab's engine or server."""
