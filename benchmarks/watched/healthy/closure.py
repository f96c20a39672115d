# cause: none
import torch
from torch import nn

torch.manual_seed(12)
x = torch.linspace(-2, 2, 100)[:, None]
model = nn.Sequential(nn.Linear(1, 12), nn.Tanh(), nn.Linear(12, 1))
optimizer = torch.optim.LBFGS(model.parameters(), line_search_fn="strong_wolfe")


def closure():
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(x), (2 * x).sin())
    loss.backward()
    return loss


for _ in range(8):
    print(optimizer.step(closure).item())
