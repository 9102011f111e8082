"""The hook of `strata deploy pbs`, with a stand-in for PBS's Python module."""

import os
import runpy
import subprocess
import sys
from types import SimpleNamespace

from hosts import simulate

FREE, OFFLINE = 0, 1


def test_the_hook_takes_a_failing_node_offline_and_puts_back_only_its_own(tmp_path, monkeypatch):
    node, program = tmp_path / "a \"node\" 'x' \\", tmp_path / '"--as", "pbs" \\ é'
    program.symlink_to(os.environ["STRATA"])
    options = [f"--binary={program}", f"--output={tmp_path}", "--", f"--root={node}"]
    subprocess.run([program, "deploy", "pbs", *options], check=True)
    vnode = SimpleNamespace(name="n1", state=FREE, comment=None)
    event = SimpleNamespace(vnode_list={"n1": vnode}, accept=lambda: None)
    pbs = SimpleNamespace(ND_FREE=FREE, ND_OFFLINE=OFFLINE, event=lambda: event)
    pbs.server = lambda: SimpleNamespace(vnode=lambda _: vnode)
    monkeypatch.setitem(sys.modules, "pbs", pbs)

    def state_after(scenario):
        for name, value in simulate(node, scenario).items():
            monkeypatch.setenv(name, value)
        runpy.run_path(str(tmp_path / "strata_hook.py"))
        return vnode.state

    assert state_after("nvml: {4.uncorrected: 1}") == OFFLINE
    assert vnode.comment.startswith("strata: fail: GPU 4")
    assert state_after("") == FREE
    vnode.state, vnode.comment = OFFLINE, "new fans"
    assert state_after("") == OFFLINE
