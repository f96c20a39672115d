# cause: stale_gradients
import torch

torch.manual_seed(6)
x = torch.randn(80, 4)
y, model = x[:, :1] * 2, torch.nn.Linear(4, 1)
for _ in range(80):
    loss = torch.nn.functional.mse_loss(model(x), y)
    loss.backward()
    for p in model.parameters():
        p.data -= 0.01 * p.grad.data
print(loss.item())
