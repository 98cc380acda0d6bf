"""Running the command line, alone and under each MPI."""

import os
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from browser import Page, launch
from support import BINARY, LAUNCHERS, ROOT, descendants, require, send


class Ringfield:
    def __init__(self, launcher=None, ranks=1):
        self.prefix = [*LAUNCHERS[launcher], "-n", str(ranks)] if launcher else []
        self.ranks = ranks
        if launcher:
            require(self.prefix[0])

    def command(self, arguments):
        """Those of gravity go without their `nbody`."""
        family = (
            []
            if arguments.startswith(("em ", "cluster ", "report ", "example", "completions "))
            else ["nbody"]
        )
        return [*self.prefix, BINARY, *family, *arguments.split()]

    def __call__(self, arguments, status=0, stdin=subprocess.DEVNULL, **environment):
        result = subprocess.run(
            self.command(arguments),
            env=os.environ | {"MPIEXEC_TIMEOUT": "120"} | environment,
            stdin=stdin,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert result.returncode == status, result.stderr
        return result

    @contextmanager
    def started(self, arguments):
        """A running job, which does not outlive the block."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(self.command(arguments), text=True, **pipes) as job:
            try:
                yield job
            finally:
                if job.poll() is None:
                    send(signal.SIGKILL, [job.pid, *descendants(job.pid)])

    def fails(self, arguments, status, *phrases, **environment):
        """Checks that there is exactly one error message, and that it has all `phrases`."""
        result = self(arguments, status, **environment)
        errors = [line for line in result.stderr.splitlines() if line.startswith("error:")]
        assert len(errors) == 1, result.stderr
        assert all(phrase in errors[0] for phrase in phrases), errors[0]
        assert result.stdout == ""


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def press_ctrl_c():
    """Has a thread that needs the GIL send the signal soon. A job in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def ringfield():
    return Ringfield()


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    return request.param


@pytest.fixture
def mpirun(launcher):
    return lambda ranks: Ringfield(launcher, ranks)


@pytest.fixture
def two_hosts(launcher):
    """Ranks in two network namespaces, which need root."""
    probe = ["unshare", "--net", "--mount", "--uts", "ip", "link", "add", "type", "veth"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode != 0:
        pytest.skip("network namespaces cannot be made here")

    def start(ranks_a_host, rate="unlimited"):
        ranks = Ringfield(launcher, 2 * ranks_a_host)
        ranks.prefix = [ROOT / "scripts" / "two-hosts", launcher, str(ranks_a_host), str(rate)]
        return ranks

    return start


@pytest.fixture(params=[(None, 1), ("openmpi", 3), ("mpich", 4)], ids=str)
def anywhere(request):
    return Ringfield(*request.param)


@pytest.fixture
def browse():
    """Opens a report. Any request, dialog or console error on its page fails the test."""
    pages = []
    with launch(require("chromium")) as context:
        yield lambda path: pages.append(Page(context, Path(path))) or pages[-1]
    assert [trouble for page in pages for trouble in page.troubles] == []


@pytest.fixture
def cluster(ringfield):
    ringfield("init plummer -n 301 -o cluster.csv")
    return Path("cluster.csv")


@pytest.fixture
def sample():
    """Copies a public data file into the test's folder."""

    def copy(name, folder="nbody"):
        path = ROOT.parent / "shared" / "data" / folder / name
        if not path.exists():
            pytest.skip(f"the public data file {name} is absent")
        return shutil.copyfile(path, name)

    return copy
