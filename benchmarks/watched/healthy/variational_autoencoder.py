# cause: none
import torch
from torch import nn


class VAE(nn.Module):
    def __init__(self):
        super().__init__()
        self.body, self.mean, self.log_variance = nn.Linear(30, 24), nn.Linear(24, 3), nn.Linear(24, 3)
        self.decode = nn.Sequential(nn.Linear(3, 24), nn.ReLU(), nn.Linear(24, 30))

    def forward(self, x):
        h = self.body(x).relu()
        mean, log_variance = self.mean(h), self.log_variance(h)
        return self.decode(mean + torch.randn_like(mean) * (log_variance / 2).exp()), mean, log_variance


torch.manual_seed(6)
mixing, model = torch.randn(2, 30), VAE()
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for _ in range(200):
    x = (torch.randn(32, 2) @ mixing > 0).float()
    logits, mean, log_variance = model(x)
    loss = nn.functional.binary_cross_entropy_with_logits(logits, x, reduction="sum")
    loss = loss - 0.5 * (1 + log_variance - mean**2 - log_variance.exp()).sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
