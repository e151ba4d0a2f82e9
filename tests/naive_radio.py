"""Every radio followed through every frame. Only the signals' strengths come from the package."""

import math


def bit_error_rate(sinr):
    terms = ((-1) ** k * math.comb(16, k) * math.exp(20 * sinr * (1 / k - 1)) for k in range(2, 17))
    return sum(terms) / 30


def chances(frames, at, heard_mw, noise_mw):
    """Each frame's chance to be decoded at a place. A frame is (sender, start, end), in µs."""
    own = [(start, end) for sender, start, end in frames if sender == at]
    found, locked_until = [0.0] * len(frames), 0

    def sinr(k, moment):
        others = (
            heard_mw[j]
            for j, (sender, start, end) in enumerate(frames)
            if j != k and sender != at and start <= moment < end
        )
        return heard_mw[k] / (noise_mw + sum(others))

    for k, (sender, start, end) in enumerate(frames):
        if sender == at:
            locked_until = end + 192
        elif start >= locked_until and 10 * math.log10(sinr(k, start) + 1e-99) > -5:
            locked_until = end
            if not any(a < end and b > start for a, b in own):
                bits = range(start, end, 4)
                found[k] = math.prod(1 - bit_error_rate(sinr(k, moment + 2)) for moment in bits)
    return found
