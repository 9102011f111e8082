"""`strata fabric` on ibsim, with the real OpenSM and diagnostic tools."""

import json
import os
import signal
import subprocess

import pytest
from hosts import Hosts, wait_until
from ibsim import Subnet, tree

FULL = tree(4, 4, 4)


def start(subnet, *options):
    command = [os.environ["STRATA"], "fabric", "--json", "--interval=0.1", *map(str, options)]
    # A /sys of its own, since this machine may have adapters.
    port = subnet.folder / "sys/class/infiniband/sim0/ports/1"
    port.mkdir(parents=True, exist_ok=True)
    (port / "link_layer").write_text("InfiniBand\n")
    (port / "phys_state").write_text("5: LinkUp\n")
    environment = {**os.environ, "PATH": subnet.path}
    return subprocess.Popen(
        [*command, f"--root={subnet.folder}"], stdout=subprocess.PIPE, env=environment
    )


def look(subnet, *options):
    return json.loads(start(subnet, *options).communicate(timeout=60)[0])


def faults(report):
    return [
        (one["rule"].removeprefix("network.fabric."), one["nodes"], one["summary"])
        for one in report["findings"]
        if one["severity"] != "info"
    ]


def after_the_first_reading(subnet, script):
    tool = subnet.folder / "bin/ibqueryerrors"
    real = tool.rename(tool.with_name("real"))
    tool.write_text(
        f"#!/bin/sh\ncd {subnet.folder}\n[ -e once ] && {{ {script}; }}\n"
        f'touch once\nexec {real} "$@"\n'
    )
    tool.chmod(0o755)


def test_a_full_tree_passes_and_its_saved_output_says_the_same(tmp_path, strata):
    with Subnet(tmp_path, FULL) as subnet:
        report = look(subnet, "--output", tmp_path / "saved")
    result = report["result"]
    assert (report["verdict"], report["findings"], report["skipped"]) == ("pass", [], [])
    assert [result[key] for key in ["switches", "adapters", "links"]] == [8, 16, 32]
    assert result["oversubscription"] == 1 and result["complete"] and result["subnet_manager"]
    assert strata("fabric", "--from", tmp_path / "saved") == {**report, "status": 0}


def test_a_tree_of_two_to_one_fails_only_a_promise(tmp_path):
    (tmp_path / "sold.yaml").write_text("{version: 1, oversubscription: 1}")
    with Subnet(tmp_path, tree(4, 4, 2)) as subnet:
        report, promised = look(subnet), look(subnet, "--profile", tmp_path / "sold.yaml")
    assert report["verdict"] == "pass" and "oversubscribed 2:1" in report["summary"]
    assert [rule for rule, _, _ in faults(promised)] == ["oversubscribed"]
    assert promised["result"]["figures"][0]["verdict"] == "fail"


def test_four_faults_are_each_named_by_both_ends_and_no_counter_is_reset(tmp_path):
    with Subnet(tmp_path, FULL, {("n6 mlx5_0", 1): "1xHDR", ("leaf2", 7): "4xEDR"}) as subnet:
        subnet.tell('Unlink "leaf3"[6]')
        subnet.tell('PerformanceSet "leaf0"[5] PortCounters.SymbolErrorCounter=70')
        after_the_first_reading(subnet, "touch asked; until [ -e risen ]; do sleep 0.02; done")
        running = start(subnet)
        wait_until((tmp_path / "asked").exists, "the second reading")
        subnet.tell('PerformanceSet "n12 mlx5_0"[1] PortCounters.SymbolErrorCounter=500')
        (tmp_path / "risen").touch()
        found = sorted(faults(json.loads(running.communicate(timeout=60)[0])))
        counters = subnet.tool("ibqueryerrors", "--skip-sl")
    expected = [
        ("errors-rising", ["n12"], "n12 mlx5_0 to leaf2 port 4: symbol_error by 500"),
        ("missing-uplink", [], "leaf3 port 6 to spine1 port 4"),
        ("narrow-link", ["n6"], "n6 mlx5_0 to leaf1 port 2 runs at 1X"),
        ("slow-link", [], "leaf2 port 7 to spine2 port 3 runs at 4X EDR"),
    ]
    assert [one[:2] for one in found] == [one[:2] for one in expected]
    assert all(part in one[2] for one, (_, _, part) in zip(found, expected, strict=True)), found
    assert "== 500]" in counters and "== 70]" in counters


def test_every_listing_of_the_tools_gives_the_same_tree(tmp_path, strata):
    listings = [
        "ibnetdiscover",
        "ibnetdiscover -p",
        "ibnetdiscover -f",
        "iblinkinfo",
        "iblinkinfo -l",
    ]
    with Subnet(tmp_path, FULL, {("leaf2", 7): "2xHDR"}) as subnet:
        for words in listings:
            (tmp_path / words).write_text(subnet.tool(*words.split()))
    reports = [strata("fabric", tmp_path / words) for words in listings]
    assert [rule for rule, _, _ in faults(reports[0])] == ["narrow-link"]
    assert all(report["result"] == reports[0]["result"] for report in reports)


def test_a_lost_host_and_a_dead_manager_are_found(tmp_path):
    with Subnet(tmp_path, FULL) as subnet:
        look(subnet, "--output", tmp_path / "saved")
        subnet.tell('Unlink "leaf1"[3]')
        (lost,) = faults(look(subnet, "--baseline", tmp_path / "saved"))
        assert lost[:2] == ("cable-lost", ["n7"]) and "n7 mlx5_0 to leaf1 port 3" in lost[2]
        subnet.manager.terminate()
        subnet.manager.wait()
        assert [rule for rule, _, _ in faults(look(subnet))] == ["no-subnet-manager"]


def test_an_interrupt_ends_the_tool(tmp_path):
    with Subnet(tmp_path, FULL) as subnet:
        after_the_first_reading(subnet, "echo $$ >new; mv new pid; exec sleep 100")
        running = start(subnet)
        wait_until((tmp_path / "pid").exists, "the second reading")
        running.send_signal(signal.SIGINT)
        assert json.loads(running.communicate(timeout=20)[0])["result"]["complete"] is False
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_the_first_node_that_can_answer_is_asked():
    with Hosts(["n1", "n2"]) as hosts:
        hosts.shell("ctl", "rm -r n1/sys/class/infiniband")
        subnet = Subnet(hosts.folder / "subnet", FULL, enter=hosts.command("n2"))
        (subnet.folder / "bin/strata").symlink_to(os.environ["STRATA"])
        sshd = hosts.configure_ssh({"PATH": f"{subnet.folder}/bin:/usr/bin:/bin"})
        for name in hosts.nodes:
            hosts.start(name, *sshd)
            hosts.wait_for_sshd(name)
        options = ["--ssh-config=ssh_config", f"--root={hosts.node}", "--interval=0.1", "--json"]
        with subnet:
            both, first = (
                json.loads(
                    hosts.run("ctl", os.environ["STRATA"], "fabric", "-w", nodes, *options).stdout
                )
                for nodes in ["n[1-2]", "n1"]
            )
    assert (both["verdict"], both["result"]["adapters"]) == ("pass", 16)
    assert (first["verdict"], first["result"]["applies"]) == ("unknown", False)
