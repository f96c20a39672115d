# cause: none
import torch
from torch import nn

torch.manual_seed(11)
model = nn.Sequential(nn.Linear(8, 32), nn.GELU(), nn.Linear(32, 3))
optimizer, scaler = torch.optim.Adam(model.parameters(), 0.01), torch.amp.GradScaler("cpu", 2.0**20)
for number in range(1, 401):
    x = torch.randn(8, 8)
    with torch.autocast("cpu", torch.float16):
        loss = nn.functional.cross_entropy(model(x), x[:, :3].argmax(1)) / 4
    scaler.scale(loss).backward()
    if number % 4 == 0:
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
print(loss.item(), scaler.get_scale())
