# cause: output_mismatch
import torch
from torch import nn

torch.manual_seed(2)
weather = torch.randn(400, 5)
change = weather[:, :1] * 2 - weather[:, 1:2] + 0.1 * torch.randn(400, 1)

layers = []
for inputs, outputs in [(5, 32), (32, 16), (16, 1)]:
    layers += [nn.Linear(inputs, outputs), nn.ReLU()]
model = nn.Sequential(*layers)
opt = torch.optim.AdamW(model.parameters(), lr=3e-3)
for _ in range(40):
    for x, y in zip(weather.split(50), change.split(50), strict=True):
        loss = nn.functional.mse_loss(model(x), y)
        loss.backward()
        opt.step()
        opt.zero_grad()
print(loss.item())
