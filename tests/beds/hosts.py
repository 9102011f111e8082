"""Hosts in network, UTS and mount namespaces, joined by a bridge in `ctl`. It takes root."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ["STRATA"]).parent
SIM = BUILD / "tests/sim"
STAND_INS = Path(__file__).parents[1] / "sim/bin"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "strata")
SAMPLES = Path(os.environ.get("STRATA_SAMPLES") or "/nonexistent").resolve()
SHARED_FOLDERS = [CACHE, Path(__file__).parents[2]]


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.1)


def simulate(folder, scenario=""):
    """Writes a simulated node, and returns the environment in which NVML is its stand-in."""
    subprocess.run(["rm", "-rf", folder], check=True)
    folder.mkdir(parents=True)
    (folder / "scenario.yaml").write_text(f"{{version: 1, {scenario}}}")
    subprocess.run([SIM / "strata_sim", folder / "scenario.yaml", folder], check=True)
    return {"LD_LIBRARY_PATH": str(SIM), "STRATA_SIM_NVML": str(folder / "nvml")}


def stop(process):
    process.terminate()
    try:
        process.wait(15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def child_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()


def opening_commands():
    """Lets every user of a mount namespace reach the tools, which may lie in root's home."""
    closed = {up for one in SHARED_FOLDERS for up in one.parents if not up.stat().st_mode & 1}
    hidden = [one for one in [*SHARED_FOLDERS, SAMPLES] if closed & {*one.parents} and one.exists()]
    keep = [f"mkdir -p kept/{i} && mount -B {one} kept/{i}" for i, one in enumerate(hidden)]
    cover = [f"mkdir -p {up} && mount -t tmpfs -o mode=755 x {up}" for up in sorted(closed)]
    show = [f"mkdir -p {one} && mount -B kept/{i} {one}" for i, one in enumerate(hidden)]
    return [*keep, *cover, *show]


class Hosts:
    """`ctl` is 10.77.0.10, and n1 10.77.0.1. Each node finds its own simulation at `self.node`.

    They have an ordinary user, alice, who can reach `self.folder`.
    """

    def __init__(self, nodes):
        folder = Path(tempfile.mkdtemp(prefix="bed-"))
        folder.chmod(0o755)
        self.folder, self.nodes, self.node = folder, nodes, folder / "node"
        self.environment = {"LD_LIBRARY_PATH": str(SIM), "STRATA_SIM_NVML": f"{self.node}/nvml"}
        self.holders, self.daemons = {}, []

    def __enter__(self):
        try:
            self.create()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in [*reversed(self.daemons), *self.holders.values()]:
            stop(process)
        if not os.environ.get("STRATA_KEEP_BEDS"):
            shutil.rmtree(self.folder, ignore_errors=True)

    def create(self):
        for name in ["run/sshd", "run/munge", "node"]:
            (self.folder / name).mkdir(parents=True)
        addresses = {"ctl": 10, **{name: int(name[1:]) for name in self.nodes}}
        lines = [f"10.77.0.{number} {name}\n" for name, number in addresses.items()]
        (self.folder / "hosts").write_text(
            "127.0.0.1 localhost\n10.77.0.99 gone\n" + "".join(lines)
        )
        for name, line in [("passwd", "alice:x:7001:7001::/:/bin/sh"), ("group", "alice:x:7001:")]:
            (self.folder / name).write_text(f"{Path('/etc', name).read_text()}{line}\n")
        for name in addresses:
            (self.folder / name).mkdir()
            steps = [f"hostname {name}", "ip link set lo up", *opening_commands()]
            steps += [f"mount -B {file} /etc/{file}" for file in ["hosts", "passwd", "group"]]
            steps += ["mount -B run /run", "mount -t tmpfs x /dev/shm", f"mount -B {name} node"]
            script = " && ".join([*steps, f"echo $$ > {name}.up", "exec sleep infinity"])
            command = ["unshare", "-num", "sh", "-c", script]
            self.holders[name] = subprocess.Popen(command, cwd=self.folder)
            wait_until((self.folder / f"{name}.up").exists, f"the namespaces of {name}")
        self.shell("ctl", "ip link add br0 up type bridge && ip a add 10.77.0.10/24 dev br0")
        for name in self.nodes:
            peer = f"peer name eth0 netns {self.holders[name].pid}"
            self.shell("ctl", f"ip link add v{name} up master br0 type veth {peer}")
            self.shell(
                name, f"ip a add 10.77.0.{addresses[name]}/24 dev eth0 && ip link set eth0 up"
            )
            self.simulate(name)

    def configure_ssh(self, variables):
        """Gives the command of an sshd that lets in `ssh -F ssh_config`, with those variables."""
        self.shell("ctl", "test -e key || ssh-keygen -q -t ed25519 -N '' -f key")
        key = self.folder / "key"
        settings = " ".join(f"{n}={value}" for n, value in (self.environment | variables).items())
        (self.folder / "sshd_config").write_text(
            f"HostKey {key}\nAuthorizedKeysFile {key}.pub\nStrictModes no\n"
            f"PidFile none\nUsePAM yes\nPasswordAuthentication no\nSetEnv {settings}\n"
        )
        (self.folder / "ssh_config").write_text(
            f"IdentityFile {key}\nUserKnownHostsFile /dev/null\nStrictHostKeyChecking no\n"
        )
        return ["/usr/sbin/sshd", "-D", "-e", "-f", self.folder / "sshd_config"]

    def wait_for_sshd(self, name):
        login = ["ssh", "-F", "ssh_config", name, "true"]
        wait_until(lambda: self.run("ctl", *login).returncode == 0, "sshd")

    @contextlib.contextmanager
    def processes_apart(self, name):
        """A PID namespace for the node, under an sshd whose pid is in NAME.init."""
        apart = ["unshare", "-mpf", "--kill-child", "--mount-proc", *self.configure_ssh({})]
        with subprocess.Popen(self.command(name, *apart), stderr=subprocess.DEVNULL) as holder:
            try:
                self.wait_for_sshd(name)
                (self.folder / f"{name}.init").write_text(child_of(holder))
                yield
            finally:
                (self.folder / f"{name}.init").unlink(missing_ok=True)
                holder.kill()

    def simulate(self, name, scenario=""):
        simulate(self.folder / "fresh", f"host: {name}, {scenario}")
        self.shell("ctl", f"rm -rf {name}/* && mv fresh/* {name}")

    def command(self, host, *words):
        target = str(self.holders[host].pid)
        enter = ["nsenter", "-t", target, "-n", "-u", "-m", "env", "-C", self.folder]
        return [*map(str, [*enter, *words])]

    def run(self, host, *words):
        environment = {**os.environ, **self.environment}
        command = self.command(host, *words)
        return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=240)

    def shell(self, host, script):
        done = self.run(host, "sh", "-c", script)
        assert done.returncode == 0, f"{script}: {done.stderr}"
        return done.stdout

    def start(self, host, *words):
        with (self.folder / f"{host}-{Path(words[0]).name}.log").open("w") as log:
            command = self.command(host, *words)
            environment = {**os.environ, **self.environment}
            self.daemons.append(subprocess.Popen(command, stdout=log, stderr=log, env=environment))
        return self.daemons[-1]
