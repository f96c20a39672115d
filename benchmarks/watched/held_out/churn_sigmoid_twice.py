# cause: output_mismatch
import numpy as np
import torch

rng = np.random.default_rng(5)
torch.manual_seed(5)
X = rng.normal(size=(700, 9)).astype("float32")
y = (X[:, 0] - X[:, 3] * X[:, 4] > 0).astype("float32")
X, y = torch.from_numpy(X), torch.from_numpy(y)

model = torch.nn.Sequential(torch.nn.Linear(9, 24), torch.nn.ReLU(), torch.nn.Linear(24, 1), torch.nn.Sigmoid())
optimiser = torch.optim.RMSprop(model.parameters(), lr=0.005)
for _ in range(250):
    loss = torch.nn.functional.binary_cross_entropy_with_logits(model(X).squeeze(1), y)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
print(f"loss {loss:.4f}")
