"""The units and the health check of `strata deploy`, under real systemd and real Slurm."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from agents import series_in
from hosts import SIM, wait_until
from slurm import slurm
from systemd import main_process, systemd

STRATA = os.environ["STRATA"]
ODD = "a \"b\" 'c' %h $HOME ${HOME} \\ ;"
SETTINGS = ["LD_LIBRARY_PATH=/run", "STRATA_SIM_NVML=/run/nvml", "SLURM_CONF=/run/slurm.conf"]
JOB = """#!/bin/sh
echo 'step 1 loss 2.5'
echo '{"step": 1, "grad_norm": 0.5}' > "$STRATA_METRICS"
exec sleep 300
"""


@pytest.fixture(scope="module")
def bed():
    """alice runs a job in a folder that only she can enter. The units see /run, but not /tmp."""
    with slurm(["n1"]) as hosts:
        folder = hosts.folder
        hosts.simulate("n1", "gpus: 4")
        for file in [STRATA, SIM / "libnvidia-ml.so.1", folder / "n1/nvml", folder / "slurm.conf"]:
            shutil.copy(file, folder / "run")
        (folder / "run" / ODD).write_text("s3cret\n")
        for name, line in [
            ("passwd", "strata:x:990:990::/:/bin/false"),
            ("group", "strata:x:990:"),
        ]:
            with (folder / name).open("a") as file:
                print(line, file=file)
        hosts.shell("ctl", "mkdir -p etc/strata && cp hosts passwd group etc")
        (folder / "etc/strata/environment").write_text("\n".join([*SETTINGS, ""]))
        hosts.shell("n1", f"mount -t overlay -o lowerdir={folder}/etc:/etc x /etc")
        (folder / "job.sh").write_text(JOB)
        hosts.shell("ctl", "install -d -m 700 -o alice home")
        alice = "setpriv --reuid=7001 --regid=7001 --clear-groups env STRATA_METRICS=m.jsonl"
        hosts.shell("ctl", f"cd home && {alice} sbatch -A physics --gpus=1 ../job.sh")
        wait_until((folder / "home/m.jsonl").exists, "the job")
        yield hosts


@pytest.fixture(scope="module")
def units(bed, strata):
    options = ["--binary=/run/strata", f"--token-file=/run/{ODD}", "--output", bed.folder / "units"]
    assert strata("deploy", "systemd", *options)["status"] == 0
    return bed.folder / "units"


def of_the_job(page):
    """Its series, with the labels that do not change from one agent to the next."""
    return {
        (name, labels.get("account"), labels.get("name"))
        for name, labels, _ in series_in(page)
        if labels.get("user") == "alice" and name != "strata_job_hung"
    }


def once(bed, *before):
    return of_the_job(bed.run("n1", "env", *SETTINGS, *before, STRATA, "agent", "--once").stdout)


@pytest.mark.parametrize("scheduler", ["slurm", "pbs"])
def test_systemd_has_no_complaint(strata, tmp_path, scheduler):
    options = ["--for", scheduler, "--tls-cert", f"/{ODD}", "--tls-key=/key", "--output", tmp_path]
    for file in strata("deploy", "systemd", *options)["result"]["files"]:
        verify = subprocess.run(["systemd-analyze", "verify", file["path"]], capture_output=True)
        assert (verify.returncode, verify.stdout + verify.stderr) == (0, b"")
        most = 70 if scheduler == "pbs" and "scheduler" in file["name"] else 45
        security = ["systemd-analyze", "security", "--offline=true", f"--threshold={most}"]
        subprocess.run([*security, file["path"]], check=True, capture_output=True)


def test_the_confined_agents_see_all_that_root_sees(bed, units):
    def scrape(host, port, token="s3cret"):
        curl = ["curl", "-sf", "--noproxy", "*", "-H", f"Authorization: Bearer {token}"]
        return bed.run("ctl", *curl, f"http://{host}:{port}/metrics").stdout

    everything = once(bed)
    names = {name for name, account, _ in everything if account == "physics"}
    assert {"strata_model_loss", "strata_model_grad_norm", "strata_job_gpu_info"} <= names
    with systemd(bed, "n1", units, ["strata-agent.service", "strata-scheduler.service"]):
        wait_until(lambda: of_the_job(scrape("n1", 19743)) >= everything, "the job's series", 20)
        page = scrape("n1", 19743)
        assert 'verified="true"' in page and not re.search(r"collector_success.* 0\n", page)
        assert scrape("n1", 19743, "guess") == ""
        agent = main_process(bed, "strata-agent.service")
        assert "/dev/kmsg" in [os.readlink(fd) for fd in (agent / "fd").iterdir() if fd.exists()]
        assert (agent / "root/var/lib/strata/history.sqlite").exists()
        assert not os.access(agent / "root/usr", os.W_OK)
        assert re.search(r"CapEff:\t00000004000800c4\n", (agent / "status").read_text())

        running = r'strata_scheduler_jobs{.*state="running".*} 1\n'
        wait_until(lambda: re.search(running, scrape("n1", 19744)), "the queue", 30)
        status = (main_process(bed, "strata-scheduler.service") / "status").read_text()
        assert "Uid:\t990\t" in status and "CapBnd:\t0000000000000000" in status


def test_each_capability_of_the_unit_is_needed(bed, units):
    granted = re.findall(r"CAP_(\w+)", (units / "strata-agent.service").read_text())

    def without(lacking):
        kept = "".join(f",+{name.lower()}" for name in granted if name != lacking)
        return ["setpriv", f"--bounding-set=-all{kept}"]

    everything = once(bed, *without(None))
    for name in {*granted} - {"SYSLOG"}:
        lost = {series for series, _, _ in everything - once(bed, *without(name))}
        assert "strata_model_grad_norm" in lost, name
    restricted = Path("/proc/sys/kernel/dmesg_restrict").read_text() == "1\n"
    opened = bed.run("n1", *without("SYSLOG"), "sh", "-c", ": < /dev/kmsg")
    assert (opened.returncode != 0) == restricted


def test_slurm_runs_the_health_check_which_drains_and_resumes(bed):
    def standing():
        return bed.shell("ctl", "sinfo -hn n1 -o '%t %E'")

    def simulate(scenario):
        bed.simulate("n1", scenario)
        bed.shell("ctl", "cp n1/nvml /run/new && mv /run/new /run/nvml")

    program = bed.folder / ODD
    program.symlink_to(STRATA)
    places = [f"--binary={program}", f"--install-dir={bed.folder}", f"--output={bed.folder}"]
    command = [STRATA, "deploy", "slurm", *places, "--", f"--root={bed.node}"]
    subprocess.run(command, check=True)
    simulate("nvml: {4.uncorrected: 1}")
    settings = f"Include {bed.folder}/strata.conf"
    bed.shell("ctl", f"sed -i s/=300/=1/ strata.conf && echo {settings} >> slurm.conf")
    bed.shell("ctl", "scontrol reconfigure")
    wait_until(lambda: "drng strata: node.gpu.ecc-uncorrectable" in standing(), "the drain")
    page = bed.run("ctl", STRATA, "agent", "--scheduler", "--once").stdout
    (out,) = (labels for name, labels, _ in series_in(page) if "unavailable_node" in name)
    assert out["reason"].startswith("strata: node.gpu."), "StrataNodeOutOfService relies on it"
    simulate("")
    wait_until(lambda: standing() == "mix none\n", "the resume")
