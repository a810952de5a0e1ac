"""Networks: one epoch of Adam at 1e-3 in batches of 128. A fit returns a function for the class."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from workloads import Array

from .common import SK, Data, Fit, Workload, peer


def held_out_error(d: Data, predict: Callable[[Array], Array]) -> float:
    return float(np.mean(predict(d.load("X_test")) != d.load("y_test")))


def mlp(d: Data) -> Fit:
    from sklearn.neural_network import MLPClassifier

    return lambda _: (
        MLPClassifier((256, 128), alpha=0, batch_size=128, max_iter=1, random_state=0).fit(d.x, d.y).predict
    )


def torch_network(d: Data, convolutional: bool = False, channels_last: bool = False) -> Fit:
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    x, y = torch.from_numpy(d.x), torch.from_numpy(d.y)

    def build() -> Any:
        if not convolutional:
            return nn.Sequential(nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10))
        net = nn.Sequential(
            nn.Unflatten(1, (1, 28, 28)),
            *(nn.Conv2d(1, 16, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(16, 32, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(32 * 7 * 7, 10)),
        )
        return net.to(memory_format=torch.channels_last) if channels_last else net

    def fit(_: float) -> Callable[[Array], Array]:
        torch.manual_seed(0)
        net = build()
        adam = torch.optim.Adam(net.parameters(), lr=1e-3, fused=True)
        for batch in torch.randperm(len(y)).split(128):
            adam.zero_grad()
            nn.functional.cross_entropy(net(x.index_select(0, batch)), y[batch]).backward()
            adam.step()
        return lambda test: torch.no_grad()(net)(torch.from_numpy(test)).argmax(1).numpy()

    return fit


WORKLOADS = {
    "mlp": Workload("fashion", held_out_error, [peer("torch", torch_network), peer(SK, mlp)]),
    "cnn": Workload(
        "fashion",
        held_out_error,
        [peer("torch channels-last", torch_network, True, True), peer("torch", torch_network, True)],
    ),
}
