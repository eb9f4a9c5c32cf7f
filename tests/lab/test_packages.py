"""The tarball, the rpm and the Vagrantfile, as built and without systemd. test_systemd.py installs them."""

import ast
import json
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.lab.harness.artefacts import artefact
from tests.lab.harness.guest_root import guest_files
from tests.lab.harness.network import Network
from tests.lab.harness.pki import Authority
from tests.lab.harness.process import CHECKOUT, LAB
from tests.lab.harness.wait import wait_for
from volready import __version__
from volready.agent.cli import COMMANDS, command_parser

GLIBC = ("ld-*", "libc[.-]*", "libm[.-]*", "libdl[.-]*", "librt[.-]*", "libutil[.-]*", "libpthread[.-]*")


@pytest.fixture(scope="module")
def lab():
    with Network() as network:
        yield network


@pytest.fixture(scope="module")
def bare_root(lab):
    """glibc 2.17, a shell and the tarball."""
    root = lab.directory / "bare root"
    for folder in ("bin", "lib64", "opt", "proc", "dev", "tmp", "etc", "var/lib"):
        (root / folder).mkdir(parents=True)
    (libraries,) = (LAB / "glibc-2.17").glob("*-conda-linux-gnu/sysroot/lib64")
    for library in (path for pattern in GLIBC for path in libraries.glob(pattern) if ".so." in path.name):
        shutil.copy(library, root / "lib64")
    shutil.copy(shutil.which("busybox"), root / "bin/sh")
    lab.run(["cp", "-a", "/dev/null", root / "dev"])
    lab.run(["tar", "-C", root / "opt", "-xzf", artefact("tarball")])
    return root


@pytest.fixture(scope="module")
def bundle(bare_root):
    """Seen from this machine, it is unpacked somewhere else than /opt, under a name with a space."""
    return bare_root / "opt/volready"


def run_in(lab, root, *argv, **options):
    return lab.run(["unshare", "--pid", "--fork", "--mount-proc", f"--root={root}", *argv], **options)


def reasons(check):
    return {each["id"]: each.get("reason") for each in json.loads(check.stdout)["findings"]}


def test_the_tarball_checks_a_root_with_no_python_and_an_old_glibc(lab, bare_root):
    assert "version 2.17" in run_in(lab, bare_root, "/lib64/libc.so.6").stdout
    (bare_root / "etc/needs.yaml").write_text("require: [rbd]\n")
    argv = [
        "/opt/volready/bin/volready",
        "check",
        "--config=/etc/needs.yaml",
        "--kubelet-version=1.25",
        "-ojson",
    ]
    check = run_in(lab, bare_root, *argv, check=False)
    assert check.returncode == 1, check.stderr
    assert reasons(check)["rbd.binary.rbd"] == "BinaryMissing"


@pytest.mark.parametrize(
    ("layout", "says"),
    [
        ("cp -L /lib/ld-musl-x86_64.so.1 lib", "needs glibc, and this host has musl"),
        ("cp -L /lib/ld-musl-* lib; ln -s /lib/ld-musl-x86_64.so.1 lib64/ld-linux-x86-64.so.2", "has musl"),
        ("cp -L /lib/ld-musl-* lib; touch lib/libgcompat.so.0 lib64/ld-linux-x86-64.so.2", "has musl"),
        (":", "/lib64/ld-linux-x86-64.so.2 is missing"),
        ('cp -L /lib/ld-musl-* lib; cp "$GLIBC"/* lib64', None),
    ],
    ids=["musl", "libc6-compat", "gcompat", "no libc", "musl beside glibc"],
)
def test_without_glibc_the_launcher_says_so(lab, bare_root, layout, says):
    root = Path(tempfile.mkdtemp(dir=lab.directory))
    lab.run(["cp", "--archive", "--link", bare_root / "bin", bare_root / "opt", root])
    lab.run(f'cd "$ROOT"; mkdir lib lib64 proc; {layout}', env={"ROOT": root, "GLIBC": bare_root / "lib64"})
    done = run_in(lab, root, "/opt/volready/bin/volready", "--version", check=False)
    if says:
        assert done.returncode == 126 and says in done.stderr and "wheel" in done.stderr
    else:
        assert done.stdout == f"volready {__version__}\n"


def test_trimming_left_all_that_volready_imports(lab, bare_root, bundle):
    imported = set()
    for source in bundle.glob("lib/*/site-packages/volready/**/*.py"):
        for node in ast.walk(ast.parse(source.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    assert {"yaml", "ssl", "ctypes", "systemd"} <= {name.partition(".")[0] for name in imported}
    statement = f"import {', '.join(sorted(imported - {'__future__', '_typeshed'}))}"
    run_in(lab, bare_root, "/opt/volready/libexec/volready", "-I", "-c", statement)


def test_it_trusts_the_certificates_that_the_host_trusts(lab, bare_root):
    def trusted():
        count = "import ssl; print(ssl.create_default_context().cert_store_stats()['x509'])"
        return int(run_in(lab, bare_root, "/opt/volready/libexec/volready", "-Ic", count).stdout)

    assert trusted() == 0
    (bare_root / "etc/pki/tls").mkdir(parents=True)
    shutil.copy(Authority(lab, lab.directory).certificate, bare_root / "etc/pki/tls/cert.pem")
    assert trusted() == 1


def test_the_launcher_works_through_links_and_ignores_the_callers_python(lab, bundle):
    folder = lab.directory / "links"
    (folder / "volready").mkdir(parents=True)
    (folder / "volready/__init__.py").write_text("raise SystemExit('the wrong volready')")
    (folder / "absolute").symlink_to(bundle / "bin/kubectl-volready")
    (folder / "relative").symlink_to("absolute")
    confusing = {"PYTHONPATH": folder, "PYTHONHOME": "/nowhere", "BUNDLE": bundle, "FOLDER": folder}
    for command in (
        'cd "$FOLDER"; ./relative',
        "PATH=$FOLDER:$PATH absolute",
        'cd "$BUNDLE/bin"; sh volready',
    ):
        assert lab.run(f"{command} --version", env=confusing).stdout == f"volready {__version__}\n"


def test_the_launcher_adds_nothing_to_the_environment(lab, bundle):
    waiting = lab.spawn([bundle / "bin/volready", "check", "--require=local:/nowhere", "--wait=10m"])
    wait_for("the check to wait", lambda: "waiting" in waiting.output(), explain=waiting.tail)
    variables = Path(f"/proc/{waiting.pid}/environ").read_text().split("\0")
    assert Path(f"/proc/{waiting.pid}/comm").read_text() == "volready\n"
    waiting.stop()
    assert {each.partition("=")[0] for each in variables if each} <= {"PATH", "HOME", "LANG", "PWD", "SHLVL"}
    assert not any(str(bundle) in each for each in variables)


def test_an_image_is_judged_from_outside(lab, bundle):
    image = lab.directory / "image"
    lab.run(["cp", "--archive", "--link", guest_files() / "root", image])
    argv = [bundle / "bin/volready", "check", "--host-root", image, "--require=rbd", "--kubelet-version=1.30"]
    lab.run([*argv, "--fault=node"])
    (image / "usr/bin/rbd").unlink()
    check = lab.run([*argv, "--fault=node", "-ojson"], check=False)
    assert (check.returncode, reasons(check)["rbd.binary.rbd"]) == (1, "BinaryMissing")


def test_only_root_can_change_what_is_unpacked():
    with tarfile.open(artefact("tarball")) as archive:
        members = archive.getmembers()
    assert {member.name.split("/")[0] for member in members} == {"volready"}
    assert {(member.uid, member.gid) for member in members} == {(0, 0)}
    assert {member.mode for member in members if not member.issym()} == {0o644, 0o755}


def test_nothing_shipped_points_into_the_build_folder(lab, bundle):
    assert lab.run(["grep", "-rlF", "-e", LAB, "-e", f"{CHECKOUT}/", bundle], check=False).stdout == ""


def test_each_third_party_keeps_its_licence(bundle):
    for name in ("python", "openssl", "libsystemd0", "libffi", "volready"):
        assert any((bundle / "share/licenses" / name).iterdir())
    records = list(bundle.glob("lib/*/site-packages/*.dist-info"))
    assert len(records) > 5
    assert [record.name for record in records if not any(record.rglob("LICENSE*"))] == []


def flags_of(command):
    headings = re.findall(r"(?m)^  (-.*?)(?:  |$)", command_parser(command).format_help())
    return set(re.findall(r"--[\w-]+", " ".join(headings)))


def test_the_manual_has_every_flag_and_no_warning(lab, bundle):
    page = lab.run(["man", "--warnings", "-l", bundle / "share/man/man1/volready.1"], env={"MANWIDTH": 200})
    assert page.stderr == ""
    sections = dict(re.findall(r"(?ms)^VOLREADY (\w+)\n(.*?)(?=^\S)", page.stdout))
    for command in COMMANDS:
        assert flags_of(command) - {"--help"} <= set(re.findall(r"--[\w-]+", sections[command.upper()]))


def bash_completes(lab, bundle, *words):
    script = 'source "$0"; COMP_WORDS=(volready "$@"); COMP_CWORD=$#; _volready; echo "${COMPREPLY[*]}"'
    done = lab.run(["bash", "-c", script, bundle / "share/bash-completion/completions/volready", *words])
    return set(done.stdout.split())


def test_bash_completion(lab, bundle):
    assert bash_completes(lab, bundle, "c") == {"check", "cleanup", "controller"}
    for command in COMMANDS:
        assert bash_completes(lab, bundle, command, "--") == flags_of(command)
    assert bash_completes(lab, bundle, "check", "-o", "j") == {"json", "junit"}
    assert bash_completes(lab, bundle, "check", "--require", "=", "rbd,gl") == {"rbd,glusterfs"}
    assert bash_completes(lab, bundle, "check", "--server", "") == set()


ZSH_SESSION = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($FUNCTIONS $fpath); autoload compinit; compinit -u -D'
zpty -w shell 'volready() { echo "ran:${*}:end" }'
for typed; do
    zpty -w shell "volready $typed"$'\t'
    zpty -r shell output '*ran:[a-z]*:end*'
    print -r -- $output
done
"""


def test_zsh_completion(lab, bundle):
    expected = {
        "expl": "explain",
        "explain web --kubec": "explain web --kubeconfig",
        "check -o ju": "check -o junit",
        "check --require rbd,gl": "check --require rbd,glusterfs",
    }
    expected |= {f"{command} --he": f"{command} --help" for command in COMMANDS}
    functions = {"FUNCTIONS": bundle / "share/zsh/site-functions", "TERM": "dumb"}
    session = lab.run(["zsh", "-f", "-c", ZSH_SESSION, "session", *expected], env=functions)
    assert re.findall(r"ran:([a-z].*?)[,=]?:end", session.stdout) == list(expected.values())


def test_the_rpm_holds_the_bundle_and_asks_only_for_glibc(lab, bundle):
    def query(*flags):
        return lab.run(["rpm", f"--dbpath={lab.directory}/rpm", "-qp", *flags, artefact("rpm")]).stdout

    assert query("--queryformat", "%{NAME} %{VERSION} %{PAYLOADCOMPRESSOR}") == f"volready {__version__} gzip"
    needs = {line for line in query("--requires").splitlines() if not line.startswith("rpmlib(")}
    assert needs == {"/bin/sh", "libc.so.6(GLIBC_2.17)(64bit)"}
    assert ".so" not in query("--provides")
    flags = dict(
        line.split("|") for line in query("--qf", "[%{FILENAMES}|%{FILEFLAGS:fflags}\n]").splitlines()
    )
    assert {path for path in flags if flags[path] == "cn"} == {
        "/etc/volready/config.yaml",
        "/etc/default/volready",
    }
    assert {f"/opt/volready/{path.relative_to(bundle)}" for path in bundle.rglob("*")} <= set(flags)


def test_vagrant_validates_the_vagrantfile(lab):
    def validate(project):
        quiet = {"VAGRANT_CHECKPOINT_DISABLE": 1, "VAGRANT_HOME": lab.directory / "vagrant"}
        where = {"VAGRANT_CWD": project, "VAGRANT_DEFAULT_PROVIDER": "libvirt"}
        return lab.run(["vagrant", "validate"], env=quiet | where, check=False)

    # A copy, because Vagrant writes beside the Vagrantfile.
    project = lab.directory / "project"
    shutil.copytree(CHECKOUT / "packaging/vagrant", project / "packaging/vagrant")
    shutil.copy(CHECKOUT / "Vagrantfile", project)
    done = validate(project)
    assert done.returncode == 0, done.stdout + done.stderr
    (project / "packaging/vagrant/node.sh").unlink()
    assert "node.sh" in validate(project).stderr
