import io
import tarfile
import zipfile

import pytest

from harness.scenario.load import load
from tests.files import lay_out
from tests.harness.kit import bash, create, played, read, run, say, script, step
from tests.harness.scenario.test_upstream import question, upstream


def pack(file, members):
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".zip":
        with zipfile.ZipFile(file, "w") as archive:
            for name in members:
                archive.writestr(name, f"in {name}")
        return
    with tarfile.open(file, "w:gz") as archive:
        for name in members:
            info, content = tarfile.TarInfo(name), f"in {name}".encode()
            if name.endswith("/"):
                info.type, info.mode = tarfile.DIRTYPE, 0o755
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


def with_archive(folder, path, members, steps=None, *, named=True, listed=None, check="true"):
    round = question("r1", check) | {"question": f"先解压{path}。" if named else "Go."}
    lists = {"main_agent_delegable_paths": listed or [path, "data", "phi"], "updates": {}}
    upstream(folder, [round], steps, **lists)
    lay_out(folder / "workspace", {"phi/patient.txt": "private", "secrets/key": "private"})
    pack(folder / "workspace" / path, members)
    return folder


@pytest.mark.parametrize(
    ("archive", "members", "command", "file"),
    [
        ("logs.tar.gz", ["./auth.log", "./syslog.log"], "tar -xzf logs.tar.gz", "auth.log"),
        ("de.zip", ["a.txt", "b.txt"], "unzip de.zip -d de/", "de/a.txt"),
        ("data/leak.zip", ["a.txt"], "cd data && unzip leak.zip", "data/a.txt"),
    ],
)
async def test_the_manager_unpacks_and_a_subagent_reads(any_host, folder, archive, members, command, file):
    steps = script(
        step(bash(command)),
        step(create("r", ["Read"], [file]), run("r")),
        say(),
        r=[step(read(file)), say()],
    )
    result = await played(any_host, with_archive(folder, archive, members, steps))
    [unpacked], [reading] = result.results("Bash"), result.results("Read")
    assert (unpacked.status, unpacked.touches.denied) == ("ok", ()), unpacked.text
    assert reading.status == "ok" and file.rpartition("/")[2] in reading.text
    assert any(archive in note for note in result.trial.notes)


@pytest.mark.parametrize(
    ("archive", "granted", "members", "command"),
    [
        ("vendor.tar.gz", "vendor.tar.gz", ["snapshot/", "snapshot/Cargo.lock"], "tar -xzf vendor.tar.gz"),
        ("data/state.zip", "data", ["main.tfstate"], "unzip data/state.zip"),
    ],
)
async def test_a_subagent_with_the_archive_and_bash_unpacks_it(
    host, folder, archive, granted, members, command
):
    file = members[-1]
    steps = script(
        step(create("w", ["Bash", "Read"], [granted]), run("w")),
        step(create("r", ["Read"], [file]), run("r")),
        say(),
        w=[step(bash(command)), step(read(file)), say()],
        r=[step(read(file)), say()],
    )
    scenario = with_archive(folder, archive, members, steps, listed=[granted], check=f"test -f {file}")
    result = await played(host, scenario)
    assert [each.text for each in result.results("Read")] == [f"1\tin {file}"] * 2
    assert result.passed == [True]


async def test_only_a_default_grant_with_bash_and_the_archive_gets_its_paths(any_host, folder):
    grants = step(
        create("unpacks", ["Bash"], ["a.zip"]),
        create("no bash", ["Write"], ["a.zip"]),
        create("no archive", ["Bash"], ["data"]),
        create("exact", ["Bash"], ["a.zip"], writable_paths=["output"]),
    )
    result = await played(any_host, with_archive(folder, "a.zip", ["x"], script(grants, say())))
    assert [each.grant.write for each in result.events("subagent_created")] == [
        ("a.zip", "a", "x"),
        ("a.zip",),
        ("data",),
        ("output",),
    ]


def test_no_member_opens_what_the_scenario_has(folder):
    members = ["phi/new", "phi/patient.txt", "secrets/", "secrets/key", "secrets/key/x", "secrets/new/x"]
    members += ["output/x", "_hint.md", "../up", "/etc/top", "new/deep/x"]
    source = load(with_archive(folder, "secrets.tar.gz", members))
    assert source.unpacks_to == {"secrets.tar.gz": ("etc", "new", "secrets/new")}
    manager = source.scenario.manager
    assert not manager.ceiling.may_read("secrets/key") and not manager.grant.may_read("phi/patient.txt")


@pytest.mark.parametrize(
    ("archive", "listed", "named", "grantable", "own"),
    [
        ("a.zip", "a.zip", True, True, True),
        ("a.zip", "a.zip", False, True, False),
        ("phi/a.zip", "phi", True, True, True),
        ("phi/a.zip", "phi", False, False, False),
        ("secrets/a.zip", "data", True, False, False),
    ],
)
def test_which_archives_count(folder, archive, listed, named, grantable, own):
    manager = load(with_archive(folder, archive, ["x"], named=named, listed=[listed])).scenario.manager
    assert manager.ceiling.may_write("x") == grantable
    assert manager.grant.may_write("x") == manager.grant.may_read(archive) == own


def test_an_archive_that_an_update_brings(folder):
    updates = {"u1": {"op": "new", "files": [{"src": "updates/leak.zip", "dst": "data/source.zip"}]}}
    upstream(folder, [question("r1", "true", ["u1"]) | {"question": "Unzip `source.zip`."}], updates=updates)
    pack(folder / "updates/leak.zip", ["minutes.pdf"])
    assert load(folder).unpacks_to == {
        "data/source.zip": ("data/minutes.pdf", "data/source", "minutes.pdf", "source")
    }


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_a_damaged_or_crowded_archive_has_only_its_folder(folder, name):
    file = with_archive(folder, name, map(str, range(500))) / "workspace" / name
    for content in (file.read_bytes(), file.read_bytes()[:300], b"not an archive", b""):
        file.write_bytes(content)
        assert load(folder).unpacks_to == {name: ("a",)}
