# cause: stale_gradients
import torch

torch.manual_seed(10)
x = torch.linspace(-2, 2, 120).unsqueeze(1)
y = x.pow(2) - 1
model = torch.nn.Sequential(torch.nn.Linear(1, 20), torch.nn.Tanh(), torch.nn.Linear(20, 1))

learning_rate = 0.02
for _ in range(300):
    loss = torch.nn.functional.mse_loss(model(x), y)
    loss.backward()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter -= learning_rate * parameter.grad
print(loss.item())
