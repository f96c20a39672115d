"""The part that runs beside the script: it keeps the recording, asks the doctor, and serves the page."""
