# cause: none
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

if __name__ == "__main__":
    torch.manual_seed(14)
    x = torch.randn(640, 5)
    data = DataLoader(TensorDataset(x, x[:, 0] + 0.5 * torch.randn(640)), 16, shuffle=True, num_workers=1)
    model = nn.Sequential(nn.Linear(5, 16), nn.SiLU(), nn.Linear(16, 1))
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(3):
        for inputs, targets in data:
            loss = nn.functional.smooth_l1_loss(model(inputs).squeeze(1), targets)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        print(loss.item())
