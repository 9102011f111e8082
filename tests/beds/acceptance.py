"""What the tests of `strata accept` share: simulated nodes of two GPUs and two RoCE rails."""

import json

PROFILE = {"version": 1, "name": "order", "gpu": "H100", "gpus": 2, "rdma_ports": 2}
PROFILE |= {"rdma_gigabits": 400}
NCCL = "--threads 1 --env NCCL_SIM_BUSBW=95"


def simulate_nodes(bed, slow_gpu=None, slow_port=None):
    for name in bed.nodes:
        files = {"perftest/mlx5_1.gigabits": "190"} if name == slow_port else {}
        for rail in range(2):
            port = f"sys/class/infiniband/mlx5_{rail}/ports/1"
            files[f"{port}/link_layer"] = "Ethernet"
            files[f"{port}/gids/0"] = f"{'0000:' * 5}ffff:0a5{rail}:000{name[1]}"
            files[f"{port}/gid_attrs/types/0"] = "RoCE v2"
        nvml = {"1.speed": 50} if name == slow_gpu else {}
        bed.simulate(name, json.dumps({"gpus": 2, "ports": 2, "nvml": nvml, "files": files})[1:-1])


def command(here, options, nccl=""):
    (here.folder / "order.yaml").write_text(json.dumps(PROFILE))
    usual = f"--profile order.yaml --root {here.bed.node} --duration 0.2 --output out"
    return f"accept {usual} {options} --json -- {NCCL} {nccl}"


def accept(here, options, nccl=""):
    return json.loads(here.run(f"strata {command(here, options, nccl)}").stdout)


def statuses(report):
    return {step["name"]: step["status"] for step in report["result"]["steps"]}


def to_replace(report):
    return {
        one["node"]: [finding["rule"] for finding in one["findings"]]
        for one in report["result"]["replace"]
    }


def assert_lists_the_two(here, report):
    """n2 has the slow GPU, and n3 the slow port."""
    assert report["verdict"] == "fail" and [*to_replace(report)] == ["n2", "n3"]
    assert to_replace(report)["n3"] == ["network.bench.slow-port"]
    assert statuses(report) == dict.fromkeys(statuses(report), "tested") | {
        "fabric": "not_applicable"
    }
    gpus = report["result"]["replace"][0]["gpus"]
    assert [gpu["faulty"] for gpu in gpus] == [False, True]
    assert gpus[1]["serial"] in (here.folder / "out/replace.csv").read_text()
    assert here.report("accept --from out") == report
