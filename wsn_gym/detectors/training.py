"""The one training loop. Scalers, categories and selection see the training part alone."""

import copy
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wsn_gym.detectors.catalogue import DESCRIPTION, SIMULATED, WINDOW, find_kind
from wsn_gym.detectors.data import Data
from wsn_gym.detectors.learners.estimators import ESTIMATORS, build_estimator
from wsn_gym.detectors.learners.networks import NETWORKS, Tokens
from wsn_gym.detectors.learners.scaling import Scaler
from wsn_gym.detectors.learners.selection import select_features
from wsn_gym.detectors.splits import SeenRows, scaler_rows, split
from wsn_gym.detectors.tables.reading import plain
from wsn_gym.detectors.trained import TrainedDetector
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit.rows import Array
from wsn_gym.optimisers import OPTIMISERS

# size -> rows in a batch, peak learning rate, weight decay
_SCHEDULES = {"compact": (256, 6e-3, 1e-2), "paper": (64, 1e-3, 1e-4)}
_VALIDATION_ROWS, _CLIP = 30_000, 5.0


@dataclass(frozen=True)
class Plan:
    name: str
    model: str | None = None  # by default, the paper's
    size: str = "compact"
    select: str | None = None
    epochs: int = 20
    epoch_rows: int = 100_000  # the most that an epoch draws from the training part
    seed: int = 0
    device: str = "auto"
    normal: str = ""  # the label of the harmless class
    window: int | None = None  # by default WINDOW, if the rows have a history
    stride: int = 1
    without: list[str] = field(default_factory=list)  # columns that it must not read

    def __post_init__(self) -> None:
        if find_kind(self.name).target and self.stride > 1:
            raise InputError("A forecast holds for one step, so leave out --stride.")
        if self.model and self.model not in {*NETWORKS, *ESTIMATORS}:
            raise unknown("model", self.model, [*NETWORKS, *ESTIMATORS])
        if self.size not in _SCHEDULES:
            raise unknown("size", self.size, _SCHEDULES)
        if self.select not in (None, "none", *OPTIMISERS):
            raise unknown("feature selection", self.select, [*OPTIMISERS, "none"])


def resume(folder: Path, plan: Plan, data: Data | None = None) -> TrainedDetector | None:
    """The detector that this same plan and data left in a folder. Any other content is refused."""
    if not any(folder.glob("[!.]*")):
        return None
    if (folder / DESCRIPTION).is_file():
        detector = TrainedDetector.load(folder)
        same_data = data is None or detector.notes.get("data_sha256") == data.digest
        if same_data and "plan" in detector.notes and Plan(**detector.notes["plan"]) == plan:
            return detector
    raise InputError(f"{folder} is not empty, and is not this command's. Use another --out.")


def train(
    plan: Plan, data: Data, on_epoch: Callable[[int], None] = lambda epoch: None
) -> TrainedDetector:
    kind, began = find_kind(plan.name), time.perf_counter()
    rng, classes = np.random.default_rng(plan.seed), None if kind.target else data.classes()
    normal, names = data.find_label(plan.normal, classes), _inputs(plan, data)
    if not names or (kind.target and kind.target not in names):
        raise InputError(
            f"The data has no column {kind.target or 'other than identifiers and the label'}."
        )
    every_value = data.values(names, data.categories(names, data.labelled))
    parts, split_by = split(data, plan.seed, bool(classes), every_value)
    sample = scaler_rows(parts, rng)
    categories, targets = data.categories(names, parts["train"]), data.targets(classes)
    values = data.values(names, categories)
    scaler = Scaler.fit(values[sample], kind.scaling)
    notes: dict[str, Any] = {"seed": plan.seed, "data_sha256": data.digest, "split_by": split_by}
    notes |= {"plan": asdict(plan), "left_out": data.left_out()}
    notes["lists_rows"] = data.digest != SIMULATED  # those are known by their seeds

    kept = np.ones(len(names), bool)
    if (method := plan.select or kind.select) != "none":
        if kind.target:
            raise InputError("Feature selection is for classifiers.")
        groups = data.table[split_by].iloc[sample].factorize()[0] if split_by != "row" else sample
        found = select_features(
            method, scaler.apply(values[sample]), targets[sample], groups, plan.seed
        )
        kept = found.best > 0.5
        notes["selection"] = {
            "method": method,
            "fitness": found.history.round(6).tolist(),
            "weights": dict(zip(names, found.best.round(3).tolist(), strict=True)),
        }

    unit = 1.0
    if kind.target:
        targets = values[:, names.index(kind.target)] - targets
        targets = targets / (unit := float(targets[sample].std()) or 1.0)
    detector = TrainedDetector(
        plan.name,
        plan.model or kind.model,
        plan.size,
        [name for name, keep in zip(names, kept, strict=True) if keep],
        (plan.window or WINDOW) if data.sequential else 1,
        classes or [kind.target],
        scaler.pick(kept),
        categories,
        kind.target,
        unit,
        notes,
        normal,
        plan.stride,
    )
    detector.seen_rows = SeenRows.of(data, values[:, kept], parts)
    scaled, blank = (detector.scaler.apply(v[..., kept]) for v in (values, np.zeros(len(names))))

    def batch(rows: Array) -> tuple[Array, Array]:
        return data.windows(scaled, rows, detector.window, blank), targets[rows]

    if detector.model in NETWORKS:
        if isinstance(front := detector.fitted[0], Tokens):
            front.fit(torch.from_numpy(scaled[sample]))
        notes["learning"] = _fit_network(
            detector.place(plan.device), plan, batch, parts, rng, on_epoch
        )
        notes["parameters"] = sum(p.numel() for p in detector.fitted.parameters())
    else:
        x, y = batch(rng.permutation(parts["train"])[: ESTIMATORS[detector.model]])
        detector.fitted = build_estimator(detector.model, not classes, plan.seed).fit(
            x.reshape(len(x), -1), y
        )
    notes["training_s"] = round(time.perf_counter() - began, 1)
    return detector.place(plan.device)


def _inputs(plan: Plan, data: Data) -> list[str]:
    if not data.sequential and (plan.window or plan.stride > 1):
        raise InputError("--window and --stride need data with the columns node and step.")
    names, unwanted = data.feature_names(), set(map(plain, plan.without))
    for name in unwanted - set(names):
        raise unknown("input", name, names)
    return [name for name in names if name not in unwanted]


def _fit_network(
    detector: TrainedDetector,
    plan: Plan,
    batch: Callable[[Array], tuple[Array, Array]],
    parts: dict[str, Array],
    rng: np.random.Generator,
    on_epoch: Callable[[int], None],
) -> list[dict[str, float]]:
    """Keep the epoch with the least validation loss, and return the learning curve."""
    network, (size, rate, decay) = detector.fitted, _SCHEDULES[plan.size]
    n_rows = min(plan.epoch_rows, len(parts["train"]))
    n_batches = max(n_rows // size, min(20, -(-n_rows // 16)))  # small data still needs updates
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=plan.epochs * n_batches + 20, pct_start=0.15
    )
    held = rng.permutation(parts["validation"])[:_VALIDATION_ROWS]
    torch.manual_seed(plan.seed)

    def loss_of(rows: Array) -> Tensor:
        x, y = (torch.from_numpy(part).to(detector.device) for part in batch(rows))
        if detector.target:
            return nn.functional.mse_loss(network(x)[:, 0], y.float())
        return nn.functional.cross_entropy(network(x), y)

    curve: list[dict[str, float]] = []
    for _ in range(plan.epochs):
        began, total = time.perf_counter(), 0.0
        network.train()
        for rows in np.array_split(rng.permutation(parts["train"])[:n_rows], n_batches):
            optimiser.zero_grad()
            loss = loss_of(rows)
            (loss + sum(getattr(layer, "penalty", 0.0) for layer in network)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), _CLIP)
            optimiser.step()
            schedule.step()
            total += loss.item()
        network.eval()
        with torch.no_grad():
            checked = float(
                np.mean([loss_of(r).item() for r in np.array_split(held, -(-len(held) // 2048))])
            )
        if not curve or checked < min(point["validation"] for point in curve):
            best = copy.deepcopy(network.state_dict())
        curve.append(
            {
                "training": total / n_batches,
                "validation": checked,
                "seconds": time.perf_counter() - began,
            }
        )
        on_epoch(len(curve))
    network.load_state_dict(best)
    return [{name: round(value, 6) for name, value in point.items()} for point in curve]
