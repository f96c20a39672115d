"""The browser edition is a folder of static files, in which the workspace runs under Pyodide."""
