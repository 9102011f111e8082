"""The simulated jobs of tests/sim, as a server would hold them that had scraped their nodes."""

import collections
import gzip
import json
import math
import random
import subprocess

from hosts import SIM
from remote_write import STALE

SIMULATED_START = 1.78e9


def scrapes_of(recording, interval, phase):
    """Each scrape's time into the run, and its values by their labels."""
    names, values, scrapes = {}, {}, []
    with gzip.open(recording, "rt") as lines:
        origin = json.loads(next(lines))["time"]
        for line in map(json.loads, lines):
            if isinstance(line, list):
                changes = zip(map(names.get, line[1::2]), line[2::2], strict=True)
                values.update(changes)
                if line[0] - origin >= (due := phase + interval * len(scrapes)):
                    scrapes.append((due, {k: float(v) for k, v in values.items() if v is not None}))
            elif "labels" in line:
                names[line["id"]] = (("__name__", line["name"]), *line["labels"].items())
    return scrapes


class Story:
    """`folder` has its recordings."""

    def __init__(self, folder, seed, nodes, seconds):
        self.folder, self.seed = folder / f"story{seed}", seed
        command = [SIM / "bench_faults", "--write", self.folder, seed, nodes, seconds]
        subprocess.run([*map(str, command)], check=True, capture_output=True)

    def load(self, writer, job, start, interval, labels=None, is_scraped=lambda node, time: True):
        dice = random.Random(f"{job}{labels}")
        for recording in sorted(self.folder.glob("*/signals.jsonl.gz")):
            node, phase = recording.parent.name, dice.randrange(8 * interval) / 8
            scrapes = scrapes_of(recording, interval, phase)
            series = collections.defaultdict(dict)
            owner = (("job_id", job), ("user", "ada"))
            for time, values in scrapes:
                values[("__name__", "strata_node_info"), ("node", node)] = 1
                values[("__name__", "strata_job_info"), ("scheduler", "slurm"), *owner] = 1
                loss = values.get((("__name__", "strata_model_loss"), ("job_id", "77"), owner[1]))
                if loss is not None:
                    values[("__name__", "strata_model_non_finite_total"), *owner] = math.isnan(loss)
                for key, value in values.items() if is_scraped(node, time) else ():
                    series[key][time] = value
            target = {"job": "strata", "instance": f"{node}.{job}:19743", **(labels or {})}
            for key, points in series.items():
                own = dict(key) | ({"job_id": job} if "job_id" in dict(key) else {})
                if own["__name__"] == "strata_job_start_time_seconds":
                    points = {time: at - SIMULATED_START + start for time, at in points.items()}
                for time, _ in scrapes:
                    if time in points and points[time] is not STALE:
                        points.setdefault(time + interval, STALE)
                times = sorted(points)
                writer.add(own | target, [start + at for at in times], [points[at] for at in times])
        writer.send()
