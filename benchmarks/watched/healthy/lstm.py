# cause: none
import torch
from torch import nn


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.lstm, self.out = nn.Embedding(12, 8), nn.LSTM(8, 24, batch_first=True), nn.Linear(24, 12)

    def forward(self, tokens):
        return self.out(self.lstm(self.embed(tokens))[0])


torch.manual_seed(3)
model = Tagger()
optimizer = torch.optim.RMSprop(model.parameters(), 0.01)
for _ in range(120):
    tokens = torch.randint(12, (16, 6))
    target = tokens.roll(1, 1)
    target[:, 0] = -100
    loss = nn.functional.cross_entropy(model(tokens).transpose(1, 2), target)
    model.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
print(loss.item())
