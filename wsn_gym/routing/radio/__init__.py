"""The radio: transceiver, channel, reception and medium access."""
