"""Secrets reach neither the copy nor the patch, and masks never reach the user's files."""

import base64
import random
import string
import subprocess

import pytest

from harness.scenario import digest
from harness.scenario.repo import copying, patch
from harness.scenario.repo.secret_names import is_secret_name
from harness.scenario.repo.task import OwnTask
from tests.files import lay_out
from tests.harness.scenario.repo.projects import contents, repository, worked

_chance = random.Random(1)


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_chance.choices(alphabet, k=length))


TOKEN, PASSWORD, KEY_LINES = f"ghp_{made_up(36)}", made_up(12), [made_up(64), made_up(64), made_up(10) + "=="]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
KEY = "\n".join([BEGIN, *KEY_LINES, END, ""])
SETTINGS = f"first = 1\nconnect('{TOKEN}', timeout=1)\nnext = 1\n" + "\n" * 9 + "last = 1\n"


def copied(tmp_path, files, named=(), included=()):
    _, origin = copying.copy(
        lay_out(tmp_path / "app", files), tmp_path / "copy", {*named, *included}, (), included
    )
    return {
        name: each[0] for name, each in contents(tmp_path / "copy").items() if isinstance(each, tuple)
    }, origin


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("key = '{}'", f"sk-ant-api03-{made_up(93)}AA"),
        ("login({})", f"sk-ant-oat01-{made_up(95)}"),
        ("<key>{}</key>", f"sk-proj-{made_up(74)}T3BlbkFJ{made_up(74)}"),
        ("t = '{}'  # gitleaks:allow kingfisher:ignore", TOKEN),
        ("caf\udce9 {}\r\n", f"github_pat_{made_up(22)}_{made_up(59)}"),
        ("aws_secret_access_key = {}\n", made_up(40)),
        ("postgres://app:{}@db.internal/app", PASSWORD),
        ('SECRET_KEY = "{}"', f"{made_up(20)}#(4$7{made_up(20)}"),
        ("key = os.environ.get('SECRET_KEY', '{}')", f"{made_up(38)}42"),
        ('key = env("API_TOKEN", default="{}")', f"{made_up(38)}42"),
        ("const key = process.env.API_KEY || '{}';", f"{made_up(38)}42"),
        ("Authorization: Bearer {}\n", f"{made_up(38)}42"),
        ("db:\n  password: {}\n", f"{made_up(24)}42"),
        ("data: {}\n", base64.b64encode(KEY.encode()).decode()),
    ],
)
@pytest.mark.parametrize("name", ["settings.py", "package-lock.json"])
def test_just_the_value_is_masked(tmp_path, name, text, secret):
    files, origin = copied(tmp_path, {name: text.format(secret).encode(errors="surrogateescape")})
    [(mask, length)] = origin.masks[name].items()
    assert (files[name].decode(errors="surrogateescape"), length) == (text.format(mask), len(secret))


@pytest.mark.parametrize(
    "spelt", [f'"""{KEY}"""', repr(KEY), f"({' '.join(map(repr, KEY.splitlines(True)))})"]
)
def test_code_that_holds_a_private_key_still_runs(tmp_path, spelt):
    files, origin = copied(tmp_path, {"a.py": spelt})
    assert eval(files["a.py"]).splitlines() == [BEGIN, *origin.masks["a.py"], END]


def test_a_key_is_found_after_code_that_names_its_marker(tmp_path):
    code = f"if not text.startswith('{BEGIN}'):\n    raise ValueError('{'that is no key; ' * 5}')\n"
    files, origin = copied(tmp_path, {"a.py": f'{code}key = """{KEY}"""'})
    assert files["a.py"].startswith(code.encode()) and len(origin.masks["a.py"]) == len(KEY_LINES)


def test_examples_and_code_about_secrets_are_left_alone(tmp_path):
    text = f"""
        url = "https://user:password@host/" or f"https://{{user}}:{{token}}@host" or "mysql://scott:tiger@db"
        token = self.next_token_from_lexer_v2_or_v3
        password = "correct-horse-battery"
        sha256 = "{made_up(64, "0123456789abcdef")}"
        start = "{BEGIN}"
        if not text.startswith(start): raise ValueError("that is not the sort of key that was expected")
        end = "{END}"
    """
    assert copied(tmp_path, {"a.py": text})[0] == {"a.py": text.encode()}


def test_a_value_is_masked_wherever_else_it_is(tmp_path):
    files, origin = copied(tmp_path, {"a": f"redis://:{PASSWORD}@cache.internal", "b": f"use {PASSWORD}."})
    [mask] = origin.masks["a"]
    assert files["b"] == f"use {mask}.".encode()


@pytest.mark.parametrize("ignored", ["", ".env"])
def test_a_value_from_a_withheld_file_is_masked_too(tmp_path, ignored):
    value = f"{made_up(30)}42"
    files, origin = copied(tmp_path, {".gitignore": ignored, ".env": f"API_TOKEN={value}", "a": f"/{value}/"})
    [mask] = origin.masks["a"]
    assert files["a"] == f"/{mask}/".encode() and ".env" not in files


def test_a_password_that_is_the_name_of_a_package_leaves_its_imports_alone(tmp_path):
    given = {"db.yml": "url: postgres://app:web_shop2@db.internal/app", "web_shop2/a.py": "import web_shop2"}
    assert copied(tmp_path, given)[1].masks.keys() == {"db.yml"}


def test_keys_and_files_that_cannot_be_masked_are_withheld(tmp_path):
    secret = {"deploy": KEY, "putty": "PuTTY-User-Key-File-3: ssh-rsa\n", "a.db": f"\0 {TOKEN} \0"}
    secret["a.ps1"] = f"$key = 'hf_{made_up(34, string.ascii_letters)}'".encode("utf-16")
    files, origin = copied(
        tmp_path, secret | {"a/b/.svn/entries": "", ".jj/repo/x": "", "CVS/Root": "", "cvs/a": ""}
    )
    assert list(files) == ["cvs/a"] and origin.withheld.keys() == {*secret, "a/b/.svn", ".jj", "CVS"}


def test_only_including_a_file_by_name_unmasks_it(tmp_path):
    given = {"written.py": SETTINGS, "included.py": SETTINGS, "folder/a.py": SETTINGS, "key": KEY}
    files, origin = copied(tmp_path, given, named=["written.py"], included=["included.py", "folder", "key"])
    assert origin.masks.keys() == {"written.py", "folder/a.py"}
    assert (files["included.py"], files["key"]) == (SETTINGS.encode(), KEY.encode())


def test_names_of_secrets():
    secret = ".env-prod id_rsa_deploy AuthKey_X.p8 prod.tfvars.json serviceAccountKey.json"
    secret += " secrets/db k/db_password.txt"
    harmless = (
        ".env.example id_rsa.pub secrets/__init__.py secrets/README.md password.py tokens.txt environment.yml"
    )
    assert [name for name in f"{secret} {harmless}".split() if is_secret_name(name, False)] == secret.split()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("sed -i s/last/final/ a.py", SETTINGS.replace("last", "final")),
        ("sed -i s/next/then/ a.py", SETTINGS.replace("next", "then")),
        ("sed -i s/timeout=1/timeout=9/ a.py; chmod +x a.py", SETTINGS.replace("timeout=1", "timeout=9")),
        ("tac a.py a.py >b; mv b a.py", "".join(SETTINGS.splitlines(True)[::-1]) * 2),
        ("seq 999 >>a.py; printf '\\0' >>a.py", SETTINGS + "".join(f"{n}\n" for n in range(1, 1000)) + "\0"),
        ("sed -i /connect/d a.py", SETTINGS.replace(f"connect('{TOKEN}', timeout=1)\n", "")),
        (": >a.py", ""),
        ("ln -sf z.txt a.py", "new\n"),
        ("rm a.py", None),
        ("rm a.py; mkdir a.py; touch a.py/x", None),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_file_with_a_secret_can_be_changed(any_host, tmp_path, script, expected):
    project = repository(tmp_path / "top/app", {"a.py": SETTINGS, "z.txt": "old\n"}, "git init -q ..")
    done = await worked(any_host, project, f"{script}; echo new >z.txt")
    assert not any(TOKEN.encode() in file.read_bytes() for file in done.run.rglob("*") if file.is_file())
    assert b"MASKED" not in done.patch.file.read_bytes()
    subprocess.run(["git", "apply", "--check", done.patch.file], cwd=project, check=True)
    assert done.apply().keys() == done.checked.keys()
    assert ((project / "a.py").read_text() if (project / "a.py").is_file() else None) == expected


async def test_a_change_beside_a_secret_can_be_read(any_host, tmp_path):
    project = repository(tmp_path / "app", {"a.py": SETTINGS, "b.py": SETTINGS})
    done = await worked(any_host, project, "sed -i s/timeout=1/timeout=9/ *.py")
    assert done.patch.file.read_text().count("# +connect('[secret]', timeout=9)\n") == 2
    assert set(done.apply().values()) == {(SETTINGS.replace("timeout=1", "timeout=9").encode(), False)}


@pytest.mark.parametrize(
    ("script", "left_out"),
    [
        ("cp a.py copy.py", {"copy.py"}),
        ("mv a.py moved.py", {"a.py", "moved.py"}),
        ("grep connect a.py | tr A-Z a-z >>b.py", {"b.py"}),
        ("sed -i -E 's/(MASKED_SECRET_....)..../\\1/' a.py", {"a.py"}),
        ("ln -s $(grep -o 'MASKED\\w*' a.py) link", {"link"}),
    ],
)
async def test_a_mask_that_strays_is_in_neither_the_patch_nor_the_check(any_host, tmp_path, script, left_out):
    project = repository(tmp_path / "app", {"a.py": SETTINGS, "b.py": ""})
    before = contents(project)
    done = await worked(any_host, project, f"{script}; touch new")
    assert done.patch.left_out.keys() == left_out and done.checked.keys() == {"a.py", "b.py", "new"}
    assert done.apply() == before | {"new": (b"", False)}


async def test_a_file_that_the_user_changed_meanwhile_is_not_overwritten(any_host, tmp_path):
    project = repository(tmp_path / "app", {"a.py": SETTINGS})
    with pytest.raises(patch.NoPatch, match=r"a\.py holds a secret and has changed"):
        await worked(any_host, project, "sed -i s/next/then/ a.py", meanwhile="echo mine >>a.py")


def test_several_processes_find_the_secrets_that_one_does(tmp_path, request):
    files = {f"src/{n % 4}/{n}.py": f"number = {n}\n" for n in range(40)}
    files |= {"settings.py": SETTINGS, "key": KEY, ".env": f"API_TOKEN={(value := made_up(30))}42"}
    files |= {"src/3/pasted.txt": f"try {value}42\n", "src/caf\u00e9.bin": f"\0 {TOKEN} "}
    alone = copied(tmp_path / "alone", files)
    request.getfixturevalue("small_pools")
    shared, origin = copied(tmp_path / "shared", files)
    assert (shared, origin) == alone
    assert sorted(origin.masks) == ["settings.py", "src/3/pasted.txt"]
    assert sorted(origin.withheld) == [".env", "key", "src/caf\u00e9.bin"]


@pytest.mark.usefixtures("small_pools")
def test_the_hashes_made_while_copying_give_the_digest_that_the_files_do(tmp_path):
    files = {"a.txt": "1", "a/b": "2", "a-b/c": "", "settings.py": SETTINGS, "a/__pycache__/x.pyc": "3"}
    files |= {"d/" * depth + "deep": "4" for depth in range(99, 105)}
    (lay_out(tmp_path / "app", files) / "link").symlink_to("a.txt")
    folder = OwnTask(tmp_path / "app", "Mend it.", "false").build(tmp_path / "scenario", print)
    with digest.remembering(folder.workspace, folder.hashes):
        remembered = folder.digest()
    assert folder.digest() == remembered
    (folder.workspace / "a/b").write_text("3")
    assert folder.digest() != remembered
