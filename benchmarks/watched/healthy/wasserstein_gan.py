# cause: none
import torch
from torch import nn

torch.manual_seed(8)
generator, critic = (nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, size)) for size in (2, 1))
for_generator, for_critic = (torch.optim.Adam(each.parameters(), 0.002) for each in (generator, critic))
for _ in range(40):
    for _ in range(4):
        real, made = torch.randn(32, 2) + 2, generator(torch.randn(32, 2)).detach()
        between = torch.lerp(real, made, torch.rand(32, 1)).requires_grad_()
        (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
        loss = critic(made).mean() - critic(real).mean() + ((slope.norm(dim=1) - 1) ** 2).mean()
        for_critic.zero_grad()
        loss.backward()
        for_critic.step()
    for_generator.zero_grad()
    (-critic(generator(torch.randn(32, 2))).mean()).backward()
    for_generator.step()
print(loss.item())
