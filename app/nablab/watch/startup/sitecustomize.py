"""Python runs this file as it starts, when `nablab watch` has put its folder on PYTHONPATH.

So the script is run by Python itself, exactly as without nablab, and so is each process that the script starts.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]

# The script may start another Python, which need not have nablab.
if importlib.util.find_spec("nablab"):
    importlib.import_module("nablab.watch.recorder.attaching").attach_to_script()

# This file hides any sitecustomize of the user's own, so it runs that one too.
ours = sys.modules.pop(__name__)
if importlib.util.find_spec(__name__):
    importlib.import_module(__name__)
else:
    sys.modules[__name__] = ours
