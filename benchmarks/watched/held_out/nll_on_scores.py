# cause: output_mismatch
import torch
from torch import nn

torch.manual_seed(0)
words = torch.randint(40, (512, 6))
topic = words[:, 0] % 4


class BagOfWords(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(40, 8)
        self.out = nn.Linear(48, 4)

    def forward(self, tokens):
        return self.out(self.embed(tokens).flatten(1))


model, loss_function = BagOfWords(), nn.NLLLoss()
optimizer = torch.optim.Adam(model.parameters(), 0.003)
for _ in range(200):
    chosen = torch.randint(512, (32,))
    model.zero_grad()
    loss = loss_function(model(words[chosen]), topic[chosen])
    loss.backward()
    optimizer.step()
print(loss.item())
