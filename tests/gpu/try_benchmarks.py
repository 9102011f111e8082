"""Runs `strata bench gpu` on this machine's GPUs, and holds its figures against PyTorch's."""

import json
import subprocess
import sys
import time

TOLERANCE = 0.2


def rate_of(torch, work, amount):
    """Of the later half of a few seconds, by the host's clock."""
    for _ in range(2):
        start, count = time.monotonic(), 0
        while time.monotonic() < start + 2:
            for _ in range(20):
                work()
            torch.cuda.synchronize()
            count += 20
    return amount * count / (time.monotonic() - start)


def figures_of_pytorch(gpu):
    try:
        import torch
    except ImportError:
        return {}
    for index in range(torch.cuda.device_count()):
        if str(getattr(torch.cuda.get_device_properties(index), "uuid", "?")) in gpu["uuid"]:
            torch.cuda.set_device(index)
            break
    else:
        return {}
    size = 1 << 30
    one, other = (torch.randint(256, [size], dtype=torch.uint8, device="cuda") for _ in range(2))
    figures = {"hbm_bandwidth": rate_of(torch, lambda: one.copy_(other), 2 * size)}
    if n := gpu.get("matmul_order"):
        kind = torch.bfloat16 if gpu["matmul_type"] == "bf16" else torch.float16
        left, right = (torch.randn(n, n, dtype=kind, device="cuda") for _ in range(2))
        figures["matmul_flops"] = rate_of(torch, lambda: left @ right.T, 2 * n**3)
    return figures


def main(strata):
    done = subprocess.run([strata, "bench", "gpu", "--json"], stdout=subprocess.PIPE, timeout=600)
    report = json.loads(done.stdout)
    print(f"bench gpu: {report['verdict']}: {report['summary']}")
    for one in report["skipped"]:
        print(f"  skipped {one['what']}: {one['why']}")
    for one in report["result"]["figures"]:
        print(f"  {one['device']} {one['name']}: {one['measured']}, expected {one['expected']}")
    if report["verdict"] not in ["pass", "warn"]:
        return 1
    gpu = next(one for one in report["result"]["nodes"][0]["gpus"] if "hbm_bandwidth" in one)
    shares = {name: gpu[name] / theirs for name, theirs in figures_of_pytorch(gpu).items()}
    for name, share in shares.items():
        print(f"{name} is {share:.0%} of PyTorch's")
    if not shares:
        print("There is no PyTorch for this GPU to compare with.")
    return 1 if any(abs(share - 1) > TOLERANCE for share in shares.values()) else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
