# cause: input_scale
import torch
from torch import nn

torch.manual_seed(22)
age, income, children = torch.rand(600) * 50 + 18, torch.rand(600) * 90_000 + 12_000, torch.randint(4, (600,))
customers = torch.stack([age, income, children.float()], dim=1)
bought = ((age > 40) ^ (children > 1)).long()

model = nn.Sequential(nn.Linear(3, 20), nn.Tanh(), nn.Linear(20, 2))
optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
for _ in range(20):
    for rows in torch.randperm(600).split(50):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(customers[rows]), bought[rows])
        loss.backward()
        optimizer.step()
print(loss.item())
