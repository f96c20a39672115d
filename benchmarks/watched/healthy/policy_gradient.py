# cause: none
import torch
from torch import nn

torch.manual_seed(17)
policy = nn.Sequential(nn.Linear(3, 16), nn.Tanh(), nn.Linear(16, 3), nn.Softmax(-1))
optimizer = torch.optim.Adam(policy.parameters(), 0.01)
for _ in range(150):
    states = torch.randn(32, 3)
    choice = torch.distributions.Categorical(policy(states))
    actions = choice.sample()
    rewards = (actions == states.argmax(1)).float()
    optimizer.zero_grad()
    (-(choice.log_prob(actions) * (rewards - rewards.mean())).mean()).backward()
    optimizer.step()
print(rewards.mean().item())
