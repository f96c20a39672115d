"""A PyTorch script whose rate is too high, run under `nablab watch`. It trains until it has learnt."""

import subprocess
import sys
from contextlib import contextmanager

import psutil

SCRIPT = """
import time
from collections import OrderedDict

import torch
from torch import nn

import nablab

torch.manual_seed(0)
x = 4 * torch.rand(400, 2) - 2
y = x[:, :1] * x[:, 1:]
hidden = OrderedDict(first=nn.Linear(2, 32), a=nn.ReLU(), second=nn.Linear(32, 32), b=nn.ReLU())
model = nn.Sequential(hidden | {"head": nn.Linear(32, 1)})
optimizer = torch.optim.SGD(model.parameters(), lr=1.5)
watcher, good_steps = nablab.watch(model, optimizer), 0
while good_steps < 100:
    output = model(x)
    loss = nn.functional.mse_loss(output, y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    watcher.log(**{"largest error": (output - y).abs().max()})
    good_steps += loss.item() < 0.1
    time.sleep(0.005)
print("It has learnt.", flush=True)
"""


@contextmanager
def watched_script(folder, *options, text=SCRIPT):
    """Yield the command's process and the page's address."""
    (script := folder / "train.py").write_text(text)
    command = [sys.executable, "-m", "nablab", "watch", "--no-browser", *options, script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stderr.readline().split()[-1]
        finally:
            if process.poll() is None:
                for each in [*psutil.Process(process.pid).children(), process]:
                    each.kill()
