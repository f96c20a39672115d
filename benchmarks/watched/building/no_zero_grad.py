# cause: stale_gradients
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(5)
x = torch.randn(400, 6)
data = DataLoader(TensorDataset(x, (x[:, 0] * x[:, 1] > 0).long()), 32, shuffle=True)
model = nn.Sequential(nn.Linear(6, 32), nn.ReLU(), nn.Linear(32, 2))
optimizer = torch.optim.SGD(model.parameters(), 0.05)
for _ in range(10):
    optimizer.zero_grad()
    for inputs, labels in data:
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
print(loss.item())
