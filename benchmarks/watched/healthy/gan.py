# cause: none
import torch
from torch import nn

torch.manual_seed(7)
generator = nn.Sequential(nn.Linear(4, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 2))
critic = nn.Sequential(nn.Linear(2, 16), nn.LeakyReLU(0.2), nn.Linear(16, 1), nn.Sigmoid())
for_generator, for_critic = (
    torch.optim.Adam(each.parameters(), 0.003, (0.5, 0.999)) for each in (generator, critic)
)
criterion, real, fake = nn.BCELoss(), torch.ones(32, 1), torch.zeros(32, 1)
for step in range(200):
    critic.zero_grad()
    criterion(critic(torch.randn(32, 2) / 2 + 1), real).backward()
    made = generator(torch.randn(32, 4))
    criterion(critic(made.detach()), fake).backward()
    for_critic.step()
    generator.zero_grad()
    criterion(critic(made), real).backward()
    for_generator.step()
    if step % 50 == 0:
        with torch.no_grad():
            print(generator(torch.randn(64, 4)).mean().item())
