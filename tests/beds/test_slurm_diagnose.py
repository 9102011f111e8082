"""`diagnose --job` and `record --on-hang`, by an ordinary user on real Slurm with real PyTorch."""

import json
import os
import sys
import tarfile

import pytest
from guides import commands_of
from hosts import CACHE, wait_until
from jobs import PROGRAMS, Workspace
from slurm import slurm
from trials import Trial, plan_of, run_together, show_own_interfaces

EARLY = {"onset": 25, "step_seconds": 0.2, "checkpoint_every": 1000}


@pytest.fixture(scope="module")
def bed():
    with slurm([f"n{number}" for number in range(1, 10)]) as hosts:
        show_own_interfaces(hosts)
        yield hosts


def start(bed, fault, nodes, launch, ranks, victim, options=""):
    plan = plan_of(5, fault) | EARLY | {"victim": victim, "timeout": 600}
    trial = Trial(bed, plan, nodes, launch, options)
    wait_until(lambda: trial.is_ready(ranks), trial.here.job_output(), 240)
    trial.go()
    wait_until(trial.victim_pid, trial.here.job_output(), 120)
    return trial


def test_a_user_with_nothing_recorded_is_told_the_stopped_rank_and_its_node(bed):
    torchrun = "torchrun --nnodes=2 --nproc-per-node=2 --master-addr=n1 --node-rank=$SLURM_NODEID"
    launch = f"srun sh -c '{torchrun} $0'"
    trial = start(bed, "stopped rank", ["n1", "n2"], launch, 4, 2)
    here = trial.here
    here.link("py-spy", CACHE / "py-spy/bin/py-spy")
    done = here.run(f"strata diagnose --job {trial.job} --window 3 --save ticket.tar.gz")
    assert done.returncode == 1
    assert done.stdout.startswith("FAIL  Rank 2 on n2 was stopped")
    for missing in ["the agent's history on n[1-2]", "recordings", "NCCL's status on n[1-2]"]:
        assert missing in done.stdout.partition("Not seen\n")[2]
    assert "rank 2 is in strike (troubled.py:" in done.stdout
    assert here.ok(f"squeue -ho %T -j {trial.job}") == "RUNNING\n"

    with tarfile.open(here.folder / "ticket.tar.gz") as ticket:
        assert f"job-{trial.job}/slurm-{trial.job}.out" in ticket.getnames()
        assert (
            str(PROGRAMS).encode()
            not in ticket.extractfile(f"job-{trial.job}/n2/stacks.txt").read()
        )
    again = here.report("diagnose ticket.tar.gz")["result"]
    assert "no format that strata reads" not in here.run("strata diagnose ticket.tar.gz").stdout
    assert (again["cause"]["rule"], again["who_acts"]) == ("ml.process.stopped", "user")
    assert (again["suspects"]["ranks"], again["suspects"]["nodes"]) == ([2], ["n2"])
    assert here.run(f"strata diagnose --job {trial.job} --save ticket.tar.gz").returncode == 2

    here.ok("rm ticket.tar.gz; printf '#!/bin/sh\\nsrun python train.py\\n' >train.sbatch")
    guide = commands_of("guide-hung-job.md", job=("--job 4711", "--job 4711 --window 2"))
    answers = [here.run(line.replace("4711", str(trial.job))) for line in guide]
    assert [one.returncode > 1 for one in answers] == [False] * len(guide)
    assert answers[0].stdout.startswith("FAIL  Rank 2 on n2 was stopped")
    assert "Rank 2 on n2 was stopped" in (here.folder / "ticket.html").read_text()

    wait_until(lambda: not here.ok(f"squeue -h -j {trial.job}"), "the job to end")
    ended = here.report(f"diagnose --job {trial.job}")
    assert ended["result"]["job"]["state"] == "CANCELLED"
    assert "the job's nodes" in [one["what"] for one in ended["skipped"]]


def test_on_hang_runs_once_and_the_agent_gives_its_history(bed):
    socket = bed.folder / "agent.sock"
    bed.start("n3", os.environ["STRATA"], "agent", "--listen=127.0.0.1:0", f"--socket={socket}")
    act = f"strata diagnose --job $SLURM_JOB_ID --agent-socket {socket} --window 2 --json"
    act += " >>seen; scancel $SLURM_JOB_ID"
    launch = f"srun strata record --hang-after 16 --on-hang '{act}' -- python"
    trial = start(bed, "endless sleep", ["n3", "n4"], launch, 2, 1)
    here = trial.here
    wait_until(lambda: not here.ok(f"squeue -h -j {trial.job}"), "the job to be stopped", 90)
    (saved,) = here.folder.glob("strata-*/hang-at-step-24.json")
    assert json.loads(saved.read_text())["result"]["pace"]["hang"]["seconds"] >= 16
    seen = json.loads((here.folder / "seen").read_text())
    assert (seen["findings"][0]["rule"], seen["result"]["cause"]) == ("ml.job.hung", None)
    assert {"path": "n3/agent.jsonl", "format": "recording"} in seen["result"]["files"]
    assert not [one for one in seen["result"]["collect"] if one.startswith("The ")]


def test_another_users_job_is_not_entered_and_an_unknown_one_has_no_verdict(bed):
    job = Workspace(bed).ok("sbatch --parsable -w n5 --wrap 'sleep 60'").strip()
    here = Workspace(bed, "alice")
    wait_until(lambda: here.ok(f"squeue -ho %T -j {job}") == "RUNNING\n", "the job")
    report = here.report(f"diagnose --job {job}")
    assert report["verdict"] == "unknown"
    assert any("only they and root" in one["why"] for one in report["skipped"])
    bed.shell("ctl", f"scancel {job}")
    assert here.run("strata diagnose --job 99999").returncode == 3


def test_nccls_status_is_asked_only_of_the_jobs_own_listener(bed):
    here = Workspace(bed, "alice")
    job = here.ok(
        "sbatch --parsable -w n6 --wrap", f"srun {sys.executable} {PROGRAMS}/ras.py"
    ).strip()
    other = here.ok("sbatch --parsable -w n6 --wrap 'srun sleep 60'").strip()
    wait_until((here.folder / "listening").exists, "the stand-in for NCCL")
    for asked, formats in [(other, set()), (job, {"nccl-ras"})]:
        files = here.report(f"diagnose --job {asked} --window 1")["result"]["files"]
        assert {one["format"] for one in files} & {"nccl-ras"} == formats
    here.ok(f"scancel {job} {other}")


def test_some_faults_of_the_accuracy_benchmark_are_named(bed):
    faults = ["mismatch", "cut link", "stalled read"]
    outcomes = run_together(bed, [plan_of(i, fault) | EARLY for i, fault in enumerate(faults)])
    assert [one["summary"] for one in outcomes if not one["right"]] == []
