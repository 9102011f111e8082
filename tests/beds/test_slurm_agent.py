"""The agent and `record` on real Slurm, with real PyTorch and Prometheus, and simulated devices."""

import json
import os
from pathlib import Path

import pytest
from hosts import wait_until
from jobs import PROGRAMS, Workspace
from metrics_servers import prometheus
from slurm import slurm

# Slurm numbers GPUs by their device files, whose order here is not the driver's.
MINORS = [2, 3, 0, 1]


@pytest.fixture(scope="module")
def bed():
    with slurm(["n1", "n2"]) as hosts:
        minors = ", ".join(f"{index}.minor: {minor}" for index, minor in enumerate(MINORS))
        hosts.simulate("n1", f"gpus: 4, ports: 2, nvml: {{utilization: 90 10, {minors}}}")
        # The devices and mounts are simulated, and the processes real.
        links = "mv node/proc/1/mounts table && rm -r node/proc && ln -s /proc node/proc"
        links += f" && mount -B table /proc/1/mounts && mkdir -p node{hosts.folder}"
        hosts.shell("n1", f"{links} && cp gres.conf node{hosts.folder}")
        hosts.start("n1", os.environ["STRATA"], "agent", "--root=node", "--state-dir=history")
        with prometheus(hosts.folder, ["127.0.0.1:19743"], on=(hosts, "n1")) as hosts.prometheus:
            yield hosts


def query(bed, expression, *labels):
    return bed.prometheus.query(expression, *labels)


def train(bed, account, gpus, batch_bytes, how):
    here = Workspace(bed, "alice")
    here.variables |= {"STRATA_METRICS": here.folder / "metrics.jsonl", "OMP_NUM_THREADS": 1}
    command = f"torchrun --standalone --nproc_per_node=2 {PROGRAMS}/watched.py {batch_bytes} {how}"
    forged = "SLURM_JOB_ACCOUNT=forged SLURM_JOB_ID=99 SLURM_JOB_GPUS=3"
    here.ok(f"sbatch -w n1 -A {account} --gpus={gpus} --wrap", f"exec env {forged} {command}")
    return here


def last_logged(here):
    (here.folder / "stop").touch()
    last = here.folder / "last"
    wait_until(lambda: last.exists() and last.read_text(), here.job_output(), 240)
    return map(float, last.read_text().split())


def test_two_jobs_of_two_accounts_each_get_their_own_numbers(bed):
    physics = train(bed, "physics", 2, 1_000_000, "print")
    wait_until((physics.folder / "pid1").exists, "the first job", 240)
    biology = train(bed, "biology", 1, 300_000_000, "metrics")
    nvml = bed.folder / "n1/nvml"
    nvml.write_text(f"{nvml.read_text()}2.processes 1 {(physics.folder / 'pid0').read_text()} 64\n")

    steps = {}
    for account, here in [("physics", physics), ("biology", biology)]:
        steps[account], loss, norm = last_logged(here)

        def own(name, account=account):
            return query(bed, f'strata_{name}{{account="{account}", user="alice"}}').get("")

        wait_until(lambda account=account: own("model_step") == steps[account], "the last step")
        wait_until(lambda loss=loss: own("model_loss") == loss, "the loss that was logged")
        assert own("model_grad_norm") == norm
        assert 0 < own("model_allreduce_seconds") < own("model_step_seconds")
        assert 0.1 <= own("model_data_wait_seconds") < own("model_step_seconds")
        assert own("job_cpu_seconds_total") > 1

    # Python reads some tens of megabytes as it starts.
    read = query(bed, "strata_job_read_bytes_total", "account")
    assert read["physics"] == pytest.approx(steps["physics"] * 2e6, abs=2.5e8)
    assert read["biology"] == pytest.approx(steps["biology"] * 6e8, abs=2.5e8)
    joined = "strata_gpu_utilization_ratio * on (instance, uuid, mig_instance) group_right"
    busy = query(bed, f"{joined} strata_job_gpu_info", "account", "gpu", "shared")
    assert busy == {"physics/2/false": 0.9, "physics/3/false": 0.9, "biology/0/false": 0.9}
    assert {*query(bed, "strata_job_gpu_processes == 0", "gpu")} == {"3", "0"}

    def marks():
        both = 'strata_job_port_info{device="mlx5_1"} or strata_job_mount_info{mount="/scratch"}'
        return sorted(query(bed, both, "account", "type", "shared"))

    assert marks() == [f"{a}/{t}/true" for a in ["biology", "physics"] for t in ["", "lustre"]]
    (physics.folder / "end").touch()
    wait_until(lambda: marks() == ["biology//false", "biology/lustre/false"], "the survivor's")
    counter = bed.folder / "n1/sys/class/infiniband/mlx5_1/ports/1/counters/port_xmit_data"
    wait_until(lambda: query(bed, "strata_job_network_sent_bytes_total"), "a charge")
    counter.write_text("250\n")
    sent = "strata_job_network_sent_bytes_total"
    wait_until(lambda: query(bed, sent, "account") == {"biology": 1000}, "the survivor's traffic")
    (biology.folder / "end").touch()


def test_tensorboard_is_found_without_being_named(bed):
    here = train(bed, "board", 1, 1, "tensorboard")
    step, loss, _ = last_logged(here)
    wanted = {"strata_model_step": step, "strata_model_loss": loss}
    both = '{__name__=~"strata_model_(step|loss)", account="board"}'
    wait_until(lambda: query(bed, both, "__name__") == wanted, "the event file", 180)
    (here.folder / "end").touch()


def test_array_tasks_and_heterogeneous_parts_are_jobs_of_their_own(bed):
    wait_until(lambda: not bed.shell("ctl", "squeue -h"), "the other jobs")
    here = Workspace(bed, "alice")
    array = here.ok("sbatch --parsable -w n1 -A arrays --array=4,5 --gpus=1 --wrap 'sleep 200'")
    parts = "-w n2 -A parts : -w n1 -A parts --gpus=1"
    leader = here.ok(f"sbatch --parsable {parts} --wrap 'srun --het-group=1 sleep 200'").strip()

    def described(account, *labels):
        held = f'strata_job_gpu_info{{account="{account}", shared="false"}}'
        return sorted(query(bed, f"strata_job_info and on (job_id) {held}", *labels))

    tasks = [f"{array.strip()}/{task}" for task in [4, 5]]
    wait_until(lambda: described("arrays", "array_job_id", "array_task_id") == tasks, "the array")
    part = [f"{int(leader) + 1}/{leader}/1"]
    wait_until(lambda: described("parts", "job_id", "het_job_id", "het_offset") == part, "the part")

    def from_the_server(command):
        words = [os.environ["STRATA"], *command.split(), "--prometheus", bed.prometheus.url]
        return json.loads(bed.run("n1", *words, "--json").stdout)

    task = from_the_server(f"diagnose --job {array.strip()}_4")["result"]
    assert task["job"]["state"] == "RUNNING" and task["prometheus"]["last_time"]
    # Only Slurm knows of n2, which has no agent.
    for command in ["diagnose", "top"]:
        report = from_the_server(f"{command} --job {leader}")
        assert report["verdict"] == "unknown"
        assert "everything on n2" in [one["what"] for one in report["skipped"]]
    here.ok("scancel -u alice")


def test_a_written_job_is_recorded_on_each_node_without_root(bed):
    wait_until(lambda: not bed.shell("ctl", "squeue -h"), "the other jobs")
    here = Workspace(bed, "alice")
    here.ok("touch stop end")
    job = "--name run --nodes 2 --gpus-per-node 1 --threads 1 --preset torchrun --record"
    log = here.ok(f"strata job submit --wait {job} -- {PROGRAMS}/watched.py 1 metrics")
    step, loss, _ = last_logged(here)
    assert log.count("strata record: Progress: step 5, loss") == 1
    (folder,) = here.folder.glob("run-*-recording")
    assert sorted(path.parent.name for path in folder.glob("*/signals.jsonl.gz")) == ["n1", "n2"]
    figures = json.loads(Path(folder, "n1/summary.json").read_text())["figures"]
    assert (figures["step"], figures["loss"]) == (step, loss)
    assert figures["allreduce_seconds"] > 0 and figures["cpu_seconds"] > 1
    assert here.report(f"diagnose {folder}")["verdict"] == "pass"
