"""Draining and `--via srun` on real Slurm, with simulated GPUs."""

import json
import os
from pathlib import Path

import pytest
from hosts import STAND_INS, wait_until
from slurm import slurm

STRATA = os.environ["STRATA"]


@pytest.fixture(scope="module")
def bed():
    with slurm(["n1", "n2"], "HealthCheckProgram={bed}/health\nHealthCheckInterval=3\n") as hosts:
        folder = hosts.folder
        variables = " ".join(f"{name}={value}" for name, value in hosts.environment.items())
        (folder / "health").write_text(
            f"#!/bin/sh\n[ -e {folder}/enabled ] || exit 0\n"
            f"{variables} {STRATA} check --root {hosts.node} --as slurm --drain\n"
            f"echo >> {folder}/rounds-$SLURMD_NODENAME\n"
        )
        (folder / "health").chmod(0o755)
        yield hosts


def standing(bed, node):
    return bed.shell("ctl", f"sinfo -hn {node} -o '%t %E'").strip()


def check(bed, *arguments):
    return json.loads(
        bed.run("ctl", STRATA, "check", f"--root={bed.node}", "--json", *arguments).stdout
    )


def test_the_health_program_drains_and_resumes_only_its_own(bed):
    bed.shell("ctl", "scontrol update nodename=n2 state=drain reason='new fans'")
    bed.simulate("n1", "nvml: {4.uncorrected: 1}")
    (bed.folder / "enabled").touch()
    wait_until(
        lambda: standing(bed, "n1").startswith("drain strata: node.gpu.ecc-uncorrectable: GPU 4"),
        "the drain",
    )
    bed.simulate("n1")
    wait_until(lambda: standing(bed, "n1") == "idle none", "the resume")
    wait_until((bed.folder / "rounds-n2").exists, "a round on n2")
    (bed.folder / "enabled").unlink()
    assert standing(bed, "n2") == "drain new fans"
    bed.shell("ctl", "scontrol update nodename=n2 state=resume")
    wait_until(lambda: standing(bed, "n2") == "idle none", "n2")


def test_srun_checks_the_nodes_and_a_dry_run_changes_nothing(bed):
    bed.simulate("n2", "gpus: 7")
    report = check(bed, "-w", "n[1-2]", "--via=srun", "--drain", "--dry-run")
    bed.simulate("n2")
    assert [node["verdict"] for node in report["result"]["nodes"]] == ["pass", "fail"]
    assert "state=drain" in report["result"]["drains"][0]["action"]
    assert not standing(bed, "n2").startswith("dr")


@pytest.mark.parametrize("allocation", [[], ["salloc", "-Q", "-N2"]])
def test_bench_network_measures_a_pair_as_jobs_and_as_steps(bed, allocation):
    for name in bed.nodes:
        bed.simulate(name, "ports: 1")
    path = f"PATH={Path(STRATA).parent}:{STAND_INS}:{os.environ['PATH']}"
    nodes = [] if allocation else ["-w", "n[1-2]"]
    bench = [STRATA, "bench", "network", "--via=srun", f"--root={bed.node}", "--json", *nodes]
    report = json.loads(bed.run("ctl", "env", path, *allocation, *bench).stdout)
    for name in bed.nodes:
        bed.simulate(name)
    assert (report["verdict"], len(report["result"]["pairs"])) == ("pass", 1)


def test_a_node_that_runs_a_job_has_no_verdict(bed):
    job = bed.shell("ctl", "sbatch --parsable --exclusive -w n2 --wrap 'sleep 200'").strip()
    wait_until(lambda: bed.shell("ctl", f"squeue -hj {job} -o %t") == "R\n", "the job")
    report = check(bed, "-w", "n[1-2]", "--via=srun", "--timeout=10")
    bed.shell("ctl", f"scancel {job}")
    wait_until(lambda: not bed.shell("ctl", "squeue -h"), "the queue to empty")
    assert [node["verdict"] for node in report["result"]["nodes"]] == ["pass", "unknown"]


def test_two_nodes_share_the_sealing_of_a_data_set(bed):
    data = bed.folder / "data"
    data.mkdir()
    for number in range(300):
        (data / f"{number}.txt").write_text(str(number))

    def dataset(words):
        return json.loads(bed.shell("ctl", f"{STRATA} dataset {words} --json || true"))["result"]

    nodes = f"--via srun -w 'n[1-2]' --binary {os.environ['STRATA_PORTABLE']}"
    shared = dataset(f"seal {data} {nodes}")
    assert sum(node["files"] for node in shared["nodes"]) == 300
    assert shared["root"] == dataset(f"seal {data} --force")["root"]
    (data / "7.txt").write_text("8")
    assert dataset(f"verify {data} {nodes} --journal {bed.folder}/journal")["changed"] == ["7.txt"]
    assert len(list(data.iterdir())) == 301 and not (bed.folder / "journal").exists()
