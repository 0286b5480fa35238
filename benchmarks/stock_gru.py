"""The peer: the paper's autoencoder and training recipe on stock `torch.nn.GRU`."""

import numpy as np
import torch
from torch import Tensor, nn


class StockAutoencoder(nn.Module):
    def __init__(self, sensors: int, units: int = 64, layers: int = 1) -> None:
        super().__init__()
        self.encoder = nn.GRU(sensors, units, layers, batch_first=True)
        self.decoder = nn.GRU(units, units, layers, batch_first=True)
        self.output = nn.Linear(units, sensors)
        self.optimiser = torch.optim.Adam(self.parameters(), lr=0.001)

    def forward(self, signals: Tensor) -> Tensor:
        code = self.encoder(signals)[1][-1]
        states = self.decoder(code[:, None].expand(-1, signals.shape[1], -1))[0]
        return self.output(states)

    def step(self, batch: Tensor) -> None:
        self.optimiser.zero_grad()
        nn.functional.mse_loss(self(batch), batch).backward()
        self.optimiser.step()


def fit_published(train: np.ndarray, epochs: int) -> StockAutoencoder:
    """Batches of 60 under Adam at 0.001 with decay 1e-7, one time point per step."""
    torch.manual_seed(0)
    signals = torch.from_numpy(train)
    network = StockAutoencoder(train.shape[2])
    decay = torch.optim.lr_scheduler.LambdaLR(network.optimiser, lambda n: 1 / (1 + 1e-7 * n))
    for _ in range(epochs):
        for rows in torch.randperm(len(signals)).split(60):
            network.step(signals[rows])
            decay.step()
    return network


def reconstruction_error(network: StockAutoencoder, signals: np.ndarray) -> float:
    with torch.no_grad():
        batch = torch.from_numpy(signals)
        return float(nn.functional.mse_loss(network(batch), batch))
