"""A run's sequence model, made of PyTorch's own layers. The tests also train it from nablab's weights."""

from typing import Any

import torch
from torch import nn

from nablab_engine.recipe.layer_specs import EXPANSION
from nablab_engine.training.setup import Setup

RECURRENT = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}


class SequenceModel(nn.Module):
    """Its symbols are numbered from 1, and padding is 0. It gives a row of logits for each target."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        model, source, (length,) = setup.settings.model, setup.dataset.source, setup.architecture.input_shape
        width, symbols = model.embedding, len(source.classes)
        self.has_one_label = source.sequences == "one"
        # A causal mask already hides padding from every real position, and PyTorch is quicker with one mask.
        self.is_masked = model.padding_mask and bool((source.inputs < 0).any())
        self.later = torch.ones(length, length, dtype=torch.bool).triu(1) if model.causal else None
        self.embedding = nn.Embedding(symbols + 1, width, padding_idx=0)
        self.positions = nn.Parameter(torch.randn(length, width)) if model.blocks and model.positions else None
        block = {"dropout": 0.0, "batch_first": True, "norm_first": model.norm_first}
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(width, model.heads, EXPANSION * width, **block) for _ in range(model.blocks)
        )
        self.norm = nn.LayerNorm(width) if model.blocks and model.norm_first else nn.Identity()
        self.recurrent = nn.ModuleList()
        for units in model.hidden:
            self.recurrent.append(RECURRENT[model.recurrent](width, units, batch_first=True))
            width = units
        self.output = nn.Linear(width, symbols)

    def forward(self, symbols: Any) -> Any:
        x, is_causal = self.embedding(symbols), self.later is not None
        if self.positions is not None:
            x = x + self.positions
        for block in self.blocks:
            x = block(x, self.later, symbols == 0 if self.is_masked and not is_causal else None, is_causal)
        x = self.norm(x)
        for layer in self.recurrent:
            x, _ = layer(x)
        if self.has_one_label:
            x = x[torch.arange(len(x)), (symbols > 0).sum(1) - 1] if self.is_masked else x[:, -1]
        return self.output(x).flatten(0, -2)
