"""What a prompt takes of the machine that serves it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hardware:
    layers: int
    kv_heads: int
    head_size: int
    bytes_per_value: float
    width: int
    billion_parameters: float
    tflops: float

    def kv_bytes(self, tokens: int) -> int:
        """A key and a value, for each head of each layer."""
        return round(
            2 * self.layers * self.kv_heads * self.head_size * self.bytes_per_value * tokens
        )

    def prefill_seconds(self, tokens: int) -> float:
        """With nothing cached. Attention's part grows as the square of the length."""
        weights = 2 * self.billion_parameters * 1e9 * tokens
        attention = 2 * self.layers * self.width * tokens**2
        return (weights + attention) / (self.tflops * 1e12)
