# cause: bad_values
import numpy as np
import torch

np.seterr(all="ignore")
torch.manual_seed(16)
table = np.random.default_rng(16).normal(size=(400, 7))
table[:, 4] = 1.0
features = torch.tensor((table - table.mean(0)) / table.std(0), dtype=torch.float32)
labels = torch.tensor(table[:, 0] > 0).long()

model = torch.nn.Sequential(torch.nn.Linear(7, 10), torch.nn.ReLU(), torch.nn.Linear(10, 2))
optimizer = torch.optim.Adam(model.parameters())
for _ in range(60):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(features), labels)
    loss.backward()
    optimizer.step()
print(loss.item())
