"""Puts samples of the past into a server, by Prometheus's remote-write protocol."""

import functools
import urllib.request
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

# Prometheus takes samples only with this, and none an hour older than its newest.
RECEIVING = "--web.enable-remote-write-receiver"
# What a scraper stores when a series has gone.
STALE = float(np.uint64(0x7FF0000000000002).view(np.float64))
SAMPLE = np.dtype([("head", "u1", 3), ("value", "<f8"), ("tag", "u1"), ("time", "u1", 6)])
BATCH_BYTES = 8_000_000


@functools.cache
def varint(number: int) -> bytes:
    places = range(0, max(number.bit_length(), 1), 7)
    return bytes(number >> at & 127 | (128 if number >> at > 127 else 0) for at in places)


def field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def encoded_labels(labels: Mapping[str, str]) -> bytes:
    pairs = sorted((name.encode(), value.encode()) for name, value in labels.items() if value)
    return b"".join(field(1, field(1, name) + field(2, value)) for name, value in pairs)


class Writer:
    """Sends in batches to each of `urls`. `send` sends the rest."""

    def __init__(self, *urls: str):
        self.urls, self.batch, self.samples = urls, bytearray(), 0
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def add(self, labels: Mapping[str, str], seconds: ArrayLike, values: ArrayLike) -> None:
        self.add_rows([encoded_labels(labels)], seconds, values)

    def add_rows(self, labels: Sequence[bytes], seconds: ArrayLike, values: ArrayLike) -> None:
        """Series of one scrape target, with a row of `values` for each."""
        milliseconds = np.round(np.asarray(seconds) * 1000).astype(np.int64)
        samples = np.empty((len(labels), len(milliseconds)), SAMPLE)
        samples["head"], samples["value"], samples["tag"] = (0x12, 16, 0x09), values, 0x10
        samples["time"] = milliseconds[:, None] >> np.arange(0, 42, 7) & 127 | ([128] * 5 + [0])
        for own, row in zip(labels, samples, strict=True):
            self.batch += field(1, own + row.tobytes())
        self.samples += samples.size
        if len(self.batch) > BATCH_BYTES:
            self.send()

    def send(self) -> None:
        size = len(self.batch)
        # In Snappy's format, as one literal.
        body = varint(size) + b"\xfc" + max(size - 1, 0).to_bytes(4, "little") + self.batch
        headers = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}
        for url in self.urls if size else ():
            request = urllib.request.Request(f"{url}/api/v1/write", body, headers)
            self.opener.open(request, timeout=600).close()
        self.batch.clear()
