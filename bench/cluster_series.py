"""A simulated cluster's jobs, and the samples that a server would have scraped from its agents.

Names and labels are those of a real agent's page. The values are made here.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from remote_write import Writer, encoded_labels

Numbers = NDArray[np.float64]
Labels = dict[str, str]
Sample = tuple[Labels, float]

INTERVAL = 30
GPUS = 8
ACCOUNTS = 40
LINGERING = 120  # Seconds for which an agent still shows the totals of a job that has ended.
STEP_SECONDS, SLOW_STEP_SECONDS = 2.0, 2.6
SLOW_GPU = 5

# What varies on a busy node: a pattern, a level or for a counter a rate, a spread, and decimals.
# All else keeps the value that the agent gave it.
MOTIONS = [
    (r"gpu_(memory_)?utilization_ratio", 0.9, 0.08, 2),
    (r"gpu_.*_ratio", 0.6, 0.1, 9),
    (r"gpu_power_watts", 600, 0.1, 3),
    (r"gpu_.*temperature", 70, 0.03, 0),
    (r"gpu_sm_clock", 1.75e9, 0.02, -7),
    (r"gpu_pcie_.*_per_second", 2e9, 0.5, 0),
    (r"gpu_energy", 600, 0.1, 3),
    (r"gpu_throttle.*power_cap", 0.4, 0.1, 6),
    (r"(nvlink|network)_(sent|received)_bytes", 6e9, 0.1, 0),
    (r"_packets_total|tcp_sent|port_xmit_wait", 1e6, 0.2, 0),
    (r"(read|written)_bytes_total", 8e7, 0.2, 0),
    (r"(operations|calls)_total", 400, 0.2, 0),
    (r"(operation|metadata|busy|pressure|cpu_wait)_seconds_total", 0.01, 0.2, 6),
    (r"cpu_seconds_total", 1.6, 0.05, 2),
    (r"(job_memory|memory_available)_bytes", 5e11, 0.001, -3),
    (r"(duration|probe)_seconds", 1e-3, 0.3, 9),
    (r"data_wait_seconds|allreduce_seconds", 0.05, 0.1, 9),
    (r"model_(loss|grad_norm)", 2, 0.02, 4),
    (r"model_throughput", 9e4, 0.02, 1),
]


@dataclass(frozen=True)
class Job:
    id: int
    account: str
    nodes: range
    gpus: range  # On each of them.
    start: float
    end: float
    busy: float  # The share of the time in which its GPUs work.
    slows_at: float = float("inf")  # From then on, one GPU of its last node is too hot.

    def rates(self) -> dict[str, float]:
        """How fast the counters that `usage` reads rise on each of its nodes."""
        each = {"gpu_seconds": 1, "gpu_busy_seconds": self.busy, "gpu_idle_seconds": 1 - self.busy}
        each |= {"gpu_unused_seconds": 0, "gpu_energy_joules": 100 + 600 * self.busy}
        each |= {"read_bytes": 1e7 * self.busy, "written_bytes": 1e6}
        return {f"strata_job_{name}_total": len(self.gpus) * rate for name, rate in each.items()}


def name_of(node: int) -> str:
    return f"gpu{node:04}"


def schedule(nodes: int, start: float, end: float, watched: Job | None) -> list[Job]:
    """The last tenth of the nodes run jobs of one GPU, and the others jobs of 1 to 32 nodes."""
    dice = random.Random(9)
    whole = nodes - nodes // 10
    places = [(range(n, n + 1), range(g, g + 1)) for n in range(whole, nodes) for g in range(GPUS)]
    first = 0
    while first < whole:
        size = len(watched.nodes) if watched and first == 0 else dice.choice([1, 1, 1, 2, 4, 8, 32])
        places.append((range(first, min(first + size, whole)), range(GPUS)))
        first += size
    jobs = [watched] if watched else []
    for hosts, gpus in places:
        until = watched.start - 200 if watched and hosts == watched.nodes else end
        time = start
        while time < until:
            account, busy = f"lab{dice.randrange(ACCOUNTS)}", dice.uniform(0.2, 1)
            last = min(time + 60 + dice.expovariate(1 / 7200), until)
            jobs.append(Job(1000 + len(jobs), account, hosts, gpus, time, last, busy))
            time = last + dice.uniform(10, 300)
    return jobs


def samples_in(page: str) -> Iterator[Sample]:
    for name, labels, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", page, re.MULTILINE):
        yield {"__name__": name, **dict(re.findall(r'(\w+)="([^"]*)"', labels))}, float(value)


class Group:
    """Series that begin and end together."""

    def __init__(self, samples: list[Sample]):
        self.labels = [labels for labels, _ in samples]
        self.names = [labels["__name__"] for labels in self.labels]
        motions = []
        for labels, value in samples:
            text = " ".join(labels.values())
            found = [(*how, 1) for pattern, *how in MOTIONS if re.search(pattern, text)]
            motions.append(found[0] if found else (value, 0, 9, 0))
        self.level, self.spread, decimals, moves = np.array(motions, float).T[:, :, None]
        self.scale = 10**decimals
        self.counts = (moves > 0) & np.array([[name.endswith("_total")] for name in self.names])

    def values(self, ages: Numbers, dice: np.random.Generator) -> Numbers:
        noise = self.spread * dice.uniform(-1, 1, (len(self.names), len(ages)))
        shape = np.where(self.counts, np.maximum(ages + INTERVAL * noise, 0), 1 + noise)
        return np.asarray(np.round(self.level * shape * self.scale) / self.scale)


class Model:
    """The series of a node, of a job that has all of it, and of a job of one GPU."""

    def __init__(self, whole_page: str, shared_page: str):
        whole, shared = [*samples_in(whole_page)], [*samples_in(shared_page)]
        read = {*Job(0, "", range(1), range(1), 0, 0, 0).rates(), "strata_job_info"}
        self.series = len(whole), len(shared)
        # By the GPUs of the job, which are 0 for the node's own, and by whether `usage` reads them.
        self.groups = {}
        for gpus, samples, job in [(0, whole, None), (GPUS, whole, "1"), (1, shared, "1")]:
            for is_read in [True, False]:
                self.groups[gpus, is_read] = Group(
                    [
                        (labels, value)
                        for labels, value in samples
                        if labels.get("job_id") == job
                        and (labels["__name__"] in {*read, "strata_node_info"}) == is_read
                    ]
                )


def placed(labels: Labels, node: int, job: Job | None) -> Labels:
    own = labels | {"job": "strata", "instance": f"{name_of(node)}:19743"}
    if job:
        own |= {"job_id": str(job.id), "account": job.account, "user": f"user{job.id % 300}"}
    if "node" in own:
        own["node"] = name_of(node)
    if "gpu" in own and job:
        own["gpu"] = str(job.gpus[int(own["gpu"])])
    if "uuid" in own:
        own["uuid"] = f"GPU-{node:08x}-5f1c-4be2-9a07-{int(own['gpu']):012x}"
    if "rank" in own and job:
        own["rank"] = str(int(own["rank"]) + GPUS * job.nodes.index(node))
    return own


def tell_course(group: Group, values: Numbers, times: Numbers, node: int, job: Job) -> None:
    """Puts in the job's totals and steps."""
    ages = np.minimum(times, job.end) - job.start
    slow_for = np.maximum(times - job.slows_at, 0)
    pace = np.where(slow_for > 0, SLOW_STEP_SECONDS, STEP_SECONDS)
    steps = (ages - slow_for) / STEP_SECONDS + slow_for / SLOW_STEP_SECONDS
    told = {name: np.round(rate * ages, 3) for name, rate in job.rates().items()}
    told["strata_job_start_time_seconds"] = np.full(len(times), round(job.start, 2))
    told["strata_model_step"] = np.floor(steps)
    told["strata_model_step_seconds"] = pace
    told["strata_model_last_step_age_seconds"] = np.round(steps % 1 * pace, 1)
    for row, name in enumerate(group.names):
        if name in told:
            values[row] = told[name]
        elif name == "strata_model_throughput":
            values[row] *= STEP_SECONDS / pace
        elif name.endswith("_allreduce_seconds"):
            is_late = node == job.nodes[-1] and group.labels[row].get("rank") == str(SLOW_GPU)
            values[row] += 0 if is_late else pace - STEP_SECONDS


def tell_heat(group: Group, values: Numbers, times: Numbers, job: Job) -> None:
    hot_for = np.clip(times - job.slows_at, 0, job.end - job.slows_at)
    for row, labels in enumerate(group.labels):
        if labels.get("gpu") != str(SLOW_GPU):
            continue
        if labels.get("reason") == "software_thermal":
            values[row] += 0.85 * hot_for
        elif labels["__name__"] == "strata_gpu_sm_clock_hertz":
            values[row] *= np.where(hot_for > 0, 0.75, 1)


def load(
    writer: Writer, model: Model, jobs: list[Job], full_from: list[float], start: float, end: float
) -> None:
    """Each node has the series that `usage` reads throughout, and all from its `full_from` on."""
    dice = np.random.default_rng(9)
    hot = {job.nodes[-1]: job for job in jobs if job.slows_at < job.end}
    encoded: dict[tuple[int, int, bool], list[bytes]] = {}

    def write(node: int, job: Job | None, is_read: bool, times: Numbers) -> None:
        if job:
            times = times[(times > job.start) & (times < job.end + is_read * LINGERING)]
        if len(times) == 0:
            return
        group = model.groups[len(job.gpus) if job else 0, is_read]
        values = group.values(times - (job.start if job else start - 1e6), dice)
        if job:
            tell_course(group, values, times, node, job)
        elif node in hot:
            tell_heat(group, values, times, hot[node])
        if (key := (node, job.id if job else 0, is_read)) not in encoded:
            encoded[key] = [encoded_labels(placed(one, node, job)) for one in group.labels]
        writer.add_rows(encoded[key], times, values)

    # Prometheus takes no sample that is an hour older than its newest.
    for first in np.arange(start, end, 3000):
        running: list[list[Job | None]] = [[None] for _ in full_from]
        for job in jobs:
            for node in (
                job.nodes if first - LINGERING < job.end and job.start < first + 3030 else ()
            ):
                running[node].append(job)
        for node, own in enumerate(running):
            times = np.arange(first, min(first + 3000, end), INTERVAL) + node * 7.919 % INTERVAL
            for one in own:
                write(node, one, True, times)
                write(node, one, False, times[times >= full_from[node]])
        writer.send()
