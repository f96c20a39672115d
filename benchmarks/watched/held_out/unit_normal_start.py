# cause: exploding
import torch
from torch import nn

torch.manual_seed(25)
x = torch.randn(512, 48)
y = x[:, :6].argmax(1)

blocks = [part for _ in range(7) for part in (nn.Linear(48, 48), nn.ReLU())]
model = nn.Sequential(*blocks, nn.Linear(48, 6))
for name, parameter in model.named_parameters():
    if "weight" in name:
        nn.init.normal_(parameter)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
for _ in range(20):
    for rows in torch.randperm(512).split(64):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
print(loss.item())
