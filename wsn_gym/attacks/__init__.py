"""Attackers, quarantine and telemetry, as stages of the clustering and routing kernels."""
