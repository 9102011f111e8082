"""A fleet behind real sshd, with simulated GPUs."""

import json
import os
import signal
import subprocess

import pytest
from hosts import Hosts, wait_until

PORTABLE = os.environ["STRATA_PORTABLE"]


@pytest.fixture(scope="module")
def bed():
    with Hosts(["n1", "n2", "n3", "n4"]) as hosts:
        folder = hosts.folder
        hosts.shell("ctl", "mkdir tmp bin")
        variables = {"TMPDIR": folder / "tmp", "PATH": f"{folder}/bin:/usr/bin:/bin"}
        sshd = hosts.configure_ssh(variables)
        for name in hosts.nodes:
            hosts.start(name, *sshd)
            hosts.wait_for_sshd(name)
        yield hosts


def over_ssh(bed, *arguments):
    return [*arguments, "--ssh-config=ssh_config", f"--root={bed.node}", "--json"]


def report_of(bed, *arguments, program=PORTABLE):
    return json.loads(bed.run("ctl", program, *over_ssh(bed, *arguments)).stdout)


def faults(report):
    return [(one["rule"], one["nodes"]) for one in report["findings"] if one["severity"] != "info"]


def test_brings_the_portable_binary_and_reports_the_odd_and_the_unreachable(bed):
    bed.simulate("n3", "nvml: {driver: 550.54.15}")
    report = report_of(bed, "check", "-w", "n[1-4],gone", "--timeout=10", "--parallel=2")
    assert faults(report) == [("node.fleet.unreachable", ["gone"]), ("node.fleet.odd", ["n3"])]
    assert [node["verdict"] for node in report["result"]["nodes"]] == [
        "fail",
        "pass",
        "pass",
        "warn",
        "pass",
    ]
    assert list((bed.folder / "tmp").iterdir()) == []


def test_uses_an_installed_program_of_its_version(bed):
    wrapper = bed.folder / "bin/strata"
    wrapper.write_text(f'#!/bin/sh\necho "$1" >> {bed.folder}/used\nexec {PORTABLE} "$@"\n')
    wrapper.chmod(0o755)
    report = report_of(bed, "inventory", "-w", "n1")
    wrapper.unlink()
    assert len(report["result"]["nodes"][0]["gpus"]) == 8
    assert (bed.folder / "used").read_text().split() == ["--version", "capture"]


def test_a_hung_driver_on_one_node_holds_up_no_other(bed):
    bed.simulate("n2", "nvml: {init: '!hang'}")
    report = report_of(bed, "check", "-w", "n[1-2]", "--timeout=6")
    bed.simulate("n2")
    assert faults(report) == [("node.driver.hung", ["n2"])]


def test_a_profiles_command_reaches_the_node_as_typed(bed):
    command = """test "$(hostname)" = 'n1' || { echo "it's $(hostname)"; false; }"""
    profile = {"version": 1, "checks": [{"name": "mine", "command": command}]}
    (bed.folder / "site.yaml").write_text(json.dumps(profile))
    report = report_of(bed, "check", "-w", "n[1-2]", "--profile=site.yaml")
    assert [one["summary"] for one in report["findings"] if one["severity"] == "fail"] == [
        "n2: The check mine failed: it's n2"
    ]


def test_redacted_captures_make_the_same_fleet(bed, strata):
    bed.simulate("n3", "nvml: {driver: 550.54.15}")
    assert (
        len(report_of(bed, "capture", "-w", "n[1-4]", "--redact", "-o", "all")["result"]["paths"])
        == 4
    )
    ((rule, nodes),) = faults(strata("check", "--from", bed.folder / "all"))
    assert (rule, len(nodes), nodes[0][:5]) == ("node.fleet.odd", 1, "host-")


def test_an_interrupt_ends_it(bed):
    (bed.folder / "slow.yaml").write_text(
        f"version: 1\nchecks: [{{name: a, command: 'touch {bed.folder}/began; sleep 3'}}]"
    )
    command = bed.command(
        "ctl", PORTABLE, *over_ssh(bed, "check", "-w", "n1", "--profile=slow.yaml")
    )
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        wait_until((bed.folder / "began").exists, "the check")
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b"strata: interrupted\n"
    wait_until(lambda: not list((bed.folder / "tmp").iterdir()), "the binary's removal")


def test_a_real_mount_whose_server_never_answers_is_stale(bed):
    (bed.folder / "dead").mkdir()
    mount = "mount -i -t fuse.sshfs -o fd=3,rootmode=40000,user_id=0,group_id=0 nas:/ dead"
    script = f"exec 3<>/dev/fuse && {mount} && exec {PORTABLE} check --timeout=4 --json"
    report = json.loads(bed.run("ctl", "unshare", "-m", "sh", "-c", script).stdout)
    assert ("storage.mount.stale", ["ctl"]) in faults(report)


def test_top_watches_machines_and_names_the_one_that_is_gone(bed):
    report = report_of(bed, "top", "-w", "n1,n2,gone", "--window=1", "--timeout=5")
    nodes = {node["name"]: node for node in report["result"]["nodes"]}
    assert [len(nodes[name]["gpus"]) for name in ["n1", "n2"]] == [8, 8]
    assert report["verdict"] == "unknown" and report["summary"].startswith("No verdict on gone")


def test_bench_gpu_finds_the_node_whose_gpus_are_all_slow(bed):
    for name, speed in [("n1", 100), ("n2", 70), ("n3", 97)]:
        bed.simulate(name, f"gpus: 2, nvml: {{speed: {speed}}}")
    report = report_of(bed, "bench", "gpu", "-w", "n[1-3]", "--duration=0.2")
    assert faults(report) == [("node.bench.slow-matmul", ["n2"])] * 2
    assert report["result"]["complete"] and all(one["drain"] for one in report["findings"])


def test_an_interrupt_takes_the_load_off_the_gpus(bed):
    def loaded():
        maps = "grep -l sim/libcublas /proc/[0-9]*/maps | cut -d/ -f3"
        here = f"for p in $({maps}); do grep -l {bed.node} /proc/$p/environ; done"
        return bed.run("ctl", "sh", "-c", here).stdout

    bed.simulate("n1", "gpus: 2")
    arguments = over_ssh(bed, "bench", "gpu", "-w", "n1", "--duration=100")
    with subprocess.Popen(bed.command("ctl", PORTABLE, *arguments), stdout=subprocess.PIPE) as run:
        wait_until(loaded, "the load")
        run.send_signal(signal.SIGINT)
        assert json.load(run.stdout)["skipped"] == [{"what": "GPUs of n1", "why": "interrupted"}]
    wait_until(lambda: not loaded() and not list((bed.folder / "tmp").iterdir()), "the end", 20)
