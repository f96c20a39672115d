# cause: none
import copy

import torch
from torch import nn

torch.manual_seed(27)
policy = nn.Sequential(nn.Linear(7, 32), nn.ReLU(), nn.Linear(32, 2))
target = copy.deepcopy(policy).eval()
optimizer = torch.optim.Adam(policy.parameters(), lr=3e-3)
squares = torch.eye(7)

for step in range(400):
    state, action = torch.randint(6, (32,)), torch.randint(2, (32, 1))
    following = (state + action[:, 0] * 2 - 1).clamp(0, 6)
    with torch.no_grad():
        value = torch.where(following == 6, 1.0, 0.9 * target(squares[following]).amax(1))
    loss = nn.functional.smooth_l1_loss(policy(squares[state]).gather(1, action), value.unsqueeze(1))
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_value_(policy.parameters(), 100)
    optimizer.step()
    if step % 25 == 0:
        target.load_state_dict(policy.state_dict())
print(policy(squares[:6]).argmax(1).tolist())
