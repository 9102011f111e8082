"""Each package, installed with its own tool and used by a user who is not root."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hosts import CACHE, SIM, simulate
from terminal import Terminal

ROOT = Path(__file__).resolve().parents[2]
TOOLS = "bash-completion fish man-db mandoc rpm skopeo tmux zsh"
AS_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "-i"]
PATH = "/usr/local/bin:/usr/bin:/bin"


def output_of(*command, status=0):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


class Machine:
    """This one as it was, without the checkout. What is installed on it goes when it does."""

    def __init__(self, folder, holder):
        self.folder = folder
        self.enter = ["nsenter", "-m", "-t", holder.pid, "env", "-C", folder / "home"]
        self.login = [*self.enter, *AS_USER, f"HOME={folder}/home", f"PATH={PATH}"]

    def root(self, script, status=0):
        return output_of(*self.enter, "bash", "-ec", script, status=status)

    def user(self, script, status=0):
        return output_of(*self.login, "bash", "-eo", "pipefail", "-c", script, status=status)

    def diagnoses(self, program, examples):
        report = self.user(f"{program} diagnose {examples}/killed-rank --json", status=1)
        return json.loads(report)["result"]["suspects"]["ranks"] == [3]


@contextlib.contextmanager
def fresh_machine():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        output_of("install", "-d", "-o", "65534", folder / "home")
        with subprocess.Popen(
            ["unshare", "-m", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as holder:
            holder.stdin.write(b"\n")
            holder.stdout.readline()  # It has its own mounts by now.
            machine = Machine(folder, holder)
            machine.root(f"""cd {folder} && mkdir layers tools && mount -t tmpfs x layers
                for top in etc usr var; do
                  mkdir layers/$top layers/$top.work
                  mount -t overlay x /$top \
                    -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work
                done
                mount -B {CACHE} tools && mount -t tmpfs x {ROOT}
                rm -f /etc/dpkg/dpkg.cfg.d/*  # A container's may leave out the manuals.""")
            yield machine


@pytest.fixture
def machine():
    with fresh_machine() as fresh:
        yield fresh


@pytest.fixture(scope="module")
def packages():
    output_of("bash", "-ec", f"source {ROOT}/scripts/lib.sh; need_daemon_packages {TOOLS}")
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        output_of(ROOT / "scripts/package", "--output", name)
        yield Path(name)


@pytest.fixture(scope="module")
def debian(packages):
    with fresh_machine() as machine:
        machine.root(f"dpkg --no-triggers -i {packages}/*.deb")
        yield machine


def test_the_tarball_runs_from_a_home_and_on_glibc_2_28(packages, machine):
    machine.user(f"mkdir .local && tar -xf {packages}/*.tar.gz --strip-components=1 -C .local")
    assert machine.user(".local/bin/strata --version") == output_of(
        os.environ["STRATA"], "--version"
    )
    (old,) = (CACHE / "portable").glob("*/sysroot/lib64/ld-2.28.so")
    old = machine.folder / "tools" / old.relative_to(CACHE)
    program = f"{old} --library-path {old.parent} .local/bin/strata"
    assert machine.diagnoses(program, ".local/share/doc/strata/examples")
    assert "--nodelist" in machine.user("PATH=~/.local/bin:$PATH man strata-job-write")


def test_the_deb_has_a_program_pages_units_and_licences(debian):
    assert debian.diagnoses("strata", "/usr/share/doc/strata/examples")
    assert debian.user("dpkg --verify strata") == ""
    assert "strata-bench-gpu(1)" in debian.user("man strata")
    assert "strata explain xid 79" in debian.user("man strata explain")
    pages = "/usr/share/man/man1/strata*.1.gz"
    assert debian.user(f"for one in {pages}; do zcat $one | mandoc -Tlint -Wwarning; done") == ""
    assert "\nExecStart=/usr/bin/strata agent" in debian.user("cat /lib/systemd/system/strata-a*")
    units = "strata-agent.service strata-scheduler.service"
    assert "strata" not in debian.root(f"systemd-analyze verify {units} 2>&1")
    notices = "/usr/share/doc/strata/third-party"
    assert "OpenSSL" in debian.user(f"cat {notices}/libssl {notices}/common-licenses/Apache-2.0")


TYPED = [
    ("strata diagn", "strata diagnose"),
    ("strata job wr", "strata job write"),
    ("strata job write --gpus-per", "strata job write --gpus-per-node"),
    ("strata job write --for sl", "strata job write --for slurm"),
    ("strata job write --mps --for=kub", "strata job write --mps --for=kubernetes"),
    ("strata check -w n1 --profile hgx-h1", "strata check -w n1 --profile hgx-h100"),
    ("strata check --profile a-fi", "strata check --profile a-file"),
    ("strata check --root a-", "strata check --root a-folder/"),
    ("strata diagnose --json a-fi", "strata diagnose --json a-file"),
    ("strata explain node.xid.off", "strata explain node.xid.off-the-bus"),
    ("strata record -- cat a-fi", "strata record -- cat a-file"),
    ("strata --vers", "strata --version"),
]
SHELLS = {
    "bash": ("bash --norc", "source /usr/share/bash-completion/bash_completion; PS1='> '"),
    "zsh": ("zsh -f", "bindkey -e; autoload compinit; compinit -D; PS1='> '"),
    "fish": ("fish", "set fish_autosuggestion_enabled 0; function fish_prompt; echo '> '; end"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_finds_its_completions_and_tab_completes(debian, shell, tmp_path):
    # Without the last folder, fish would start to read every manual page in the background.
    debian.user("touch a-file; mkdir -p a-folder .local/share/fish/generated_completions")
    program, setup = SHELLS[shell]
    command = [*debian.login, "TERM=screen", "LC_ALL=C.UTF-8", *program.split()]
    with Terminal(tmp_path, command, os.environ) as terminal:
        terminal.press(f"{setup}; echo set''up", "Enter")
        terminal.shows("setup")
        for typed, wanted in TYPED:
            terminal.press("C-u", typed, "Tab")
            terminal.shows(f"> {wanted}")


def test_removing_the_deb_leaves_nothing(packages, machine):
    machine.root(f"dpkg --no-triggers -i {packages}/*.deb; dpkg --no-triggers -r strata")
    assert machine.root(f"find {machine.folder}/layers/usr -ipath '*strata*'") == ""


def test_the_rpm_installs_verifies_and_goes(packages, machine):
    rpm = "rpm --dbpath /var/lib/rpm"
    # Debian's glibc is not in rpm's database.
    lacking = machine.root(f"{rpm} -i {packages}/*.rpm 2>&1", status=1)
    assert re.findall(r"(\S+) is needed", lacking) == ["libc.so.6(GLIBC_2.28)(64bit)"]
    machine.root(f"{rpm} -i --nodeps {packages}/*.rpm")
    assert machine.root(f"{rpm} -V --nodeps strata") == ""
    assert machine.diagnoses("strata", "/usr/share/doc/strata/examples")
    assert "EXIT STATUS" in machine.user("man strata")
    machine.root(f"{rpm} -e strata")
    assert machine.root(f"find {machine.folder}/layers/usr -ipath '*strata*'") == ""


def test_the_image_runs_the_daemonsets_command_under_apptainer(packages, machine):
    (archive,) = packages.glob("*.oci.tar")
    machine.user(f"skopeo copy -q oci-archive:{archive} dir:copy")  # It checks every digest.
    manifest = output_of(os.environ["STRATA"], "deploy", "kubernetes")
    assert re.search(r"image: \"?([^\"\s]+)", manifest)[1] in machine.user(
        f"tar -xOf {archive} index.json"
    )

    node = machine.folder / "node"
    simulate(node)
    (node / "usr/lib64").mkdir(parents=True)
    shutil.copy(SIM / "libnvidia-ml.so.1", node / "usr/lib64")
    tools = f"PATH={machine.folder}/tools/apptainer/bin:$PATH"
    machine.user(f"{tools} apptainer -q build --sandbox image oci-archive:{archive}")
    machine.user("mkdir image/host")
    run = f"{tools} apptainer -q {{}} --containall -B {node}:/host"
    assert machine.user(f"{run.format('run')} image --version").startswith("strata ")
    inside = f"{run.format('exec')} --env STRATA_SIM_NVML=/host/nvml"
    assert "Client Version: v1." in machine.user(f"{inside} image kubectl version --client")

    # The stand-in for NVML is C++, which NVIDIA's is not.
    library = output_of("g++", "-print-file-name=libstdc++.so.6").strip()
    inside += f" -B {library}:/.singularity.d/libs/libstdc++.so.6"
    script = shlex.quote(re.search(r"- \|\n(.*?)\n +- sh\n", manifest, re.DOTALL)[1])
    agent = "/usr/local/bin/strata agent --root=/host --once"
    page = machine.user(f"{inside} image /bin/sh -ec {script} sh {agent}")
    assert page.count("\nstrata_gpu_up{") == 8


def test_cmake_installs_into_a_users_prefix(packages, machine):
    prefix = machine.folder / "a prefix"
    output_of("cmake", "--install", Path(os.environ["STRATA"]).parent, "--prefix", prefix)
    assert machine.diagnoses(f"'{prefix}/bin/strata'", f"'{prefix}/share/doc/strata/examples'")
    unit = (prefix / "lib/systemd/system/strata-agent.service").read_text()
    assert f'ExecStart="{prefix}/bin/strata" agent' in unit
    links = [
        page.parent / target
        for page in (prefix / "share/doc/strata").rglob("*.md")
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    ]
    assert len(links) > 100 and [one for one in links if not one.exists()] == []
