# cause: none
import torch
from torch import nn

torch.manual_seed(26)
people = torch.randn(30, 12)
tower = nn.Sequential(nn.Linear(12, 32), nn.PReLU(), nn.Linear(32, 8))
optimizer = torch.optim.Adam(tower.parameters(), lr=3e-3)


def embed(who):
    return nn.functional.normalize(tower(people[who] + 0.4 * torch.randn(len(who), 12)))


for _ in range(200):
    who = torch.randperm(30)[:16]
    loss = nn.functional.cross_entropy(embed(who) @ embed(who).T / 0.1, torch.arange(16))
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
print(loss.item())
