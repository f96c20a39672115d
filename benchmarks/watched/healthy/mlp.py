# cause: none
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

torch.manual_seed(0)
x = torch.randn(700, 12)
y = (x @ torch.randn(12, 4)).argmax(1)
model = nn.Sequential(nn.Linear(12, 48), nn.BatchNorm1d(48), nn.ReLU(), nn.Dropout(0.2), nn.Linear(48, 4))
optimizer, criterion = torch.optim.Adam(model.parameters(), 0.003), nn.CrossEntropyLoss()
for _ in range(10):
    model.train()
    for inputs, labels in DataLoader(TensorDataset(x[:576], y[:576]), 32, shuffle=True):
        optimizer.zero_grad()
        criterion(model(inputs), labels).backward()
        optimizer.step()
    model.eval()
    with torch.no_grad():
        print(criterion(model(x[576:]), y[576:]).item())
