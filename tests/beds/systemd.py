"""A real systemd on one host of a bed, which knows no units but those in a folder.

It is root's user manager, which confines a service as the system's does and boots nothing.
"""

import contextlib
import os
from pathlib import Path

from hosts import stop, wait_until

CGROUPS = Path("/sys/fs/cgroup")
UNIFIED = CGROUPS / "unified" if (CGROUPS / "unified").exists() else CGROUPS
TARGET = "[Unit]\nDefaultDependencies=no\n"


@contextlib.contextmanager
def systemd(hosts, name, units, wanted):
    """Starts the units `wanted`, with a /var/lib of their own."""
    (units / "basic.target").write_text(TARGET)
    (units / "default.target").write_text(f"{TARGET}Wants={' '.join(wanted)}\n")
    group = UNIFIED / hosts.folder.name
    steps = [f"echo $$ > {group}/cgroup.procs", f"mount -B {UNIFIED} {CGROUPS}"]
    steps += ["mount -t tmpfs -o mode=755 x /var/lib", "mkdir -p /run/systemd/system /run/user"]
    # The system's manager makes the files with which others are covered.
    steps += ["ln -sfn /run/user/systemd/inaccessible /run/systemd/inaccessible"]
    variables = {"SYSTEMD_UNIT_PATH": units, "XDG_RUNTIME_DIR": "/run/user"}
    variables |= dict.fromkeys(["XDG_CONFIG_HOME", "XDG_STATE_HOME"], "/var/lib")
    manager = ["env", "-i", *(f"{key}={value}" for key, value in variables.items())]
    manager += ["/lib/systemd/systemd", "--user", "--log-target=null"]
    manager += ["--default-standard-output=inherit", "--default-standard-error=inherit"]
    script = " && ".join([*steps, 'exec "$@"'])
    group.mkdir()
    started = hosts.start(name, "unshare", "-m", "sh", "-c", script, "-", *manager)
    try:
        yield
    finally:
        (group / "cgroup.kill").write_text("1")
        stop(started)
        wait_until(lambda: "populated 0" in (group / "cgroup.events").read_text(), "the services")
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)


def main_process(hosts, unit):
    (listing,) = (UNIFIED / hosts.folder.name).rglob(f"{unit}/cgroup.procs")
    return Path("/proc", listing.read_text().split()[0])
