"""The ledger's totals, as every environment reports them."""

from wsn_gym.physics.network import Network


class EnergyMetrics:
    """For a network that bills these causes, and its detectors' inference."""

    def __init__(self, causes: tuple[str, ...]) -> None:
        parts = {f"energy_{c}_j": f"the part spent on {c}" for c in (*causes, "inference")}
        self.by_cause = tuple(parts)
        self.meanings = {
            "energy_spent_j": "energy spent in all",
            **parts,
            "energy_harvested_j": "solar energy stored",
        }

    def read(self, net: Network) -> dict[str, float]:
        parts_j = [*net.spent_by_cause_j.tolist(), float(net.inferred_j)]
        values_j = sum(parts_j), *parts_j, float(net.harvested_j)
        return dict(zip(self.meanings, values_j, strict=True))
