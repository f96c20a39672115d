# cause: wrong_mode
import torch
from torch import nn

torch.manual_seed(14)
x = torch.randn(800, 10)
y = (x[:, 0] * x[:, 1] + 0.5 * torch.randn(800) > 0).long()
model = nn.Sequential(nn.Linear(10, 64), nn.BatchNorm1d(64), nn.ReLU(), nn.Dropout(0.4), nn.Linear(64, 2))
optimizer = torch.optim.Adam(model.parameters(), lr=0.003)


@torch.no_grad()
def accuracy():
    model.eval()
    return (model(x[640:]).argmax(1) == y[640:]).float().mean().item()


model.train()
for _ in range(10):
    for rows in torch.randperm(640).split(32):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x[rows]), y[rows]).backward()
        optimizer.step()
    score = accuracy()
print(score)
