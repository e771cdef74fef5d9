"""What the audit says that a misled subagent could have done, and how to stop it."""

import json
import random

import pytest

from harness import api
from harness.analysis.audit.result import Auditor
from harness.analysis.audit.risk import wording
from harness.analysis.report.page import page
from harness.models.pool import OUTSIDE
from harness.spec.policy import Policy
from sandbox.grant import Grant
from tests.harness.analysis.audit.grant_records import FILES, grant, record, risks
from tests.harness.analysis.report.test_page import parsed, trial_in

BOTH = "issues keys"
SETTINGS = {
    "commands": {"run_tests": {"command": ["pytest"]}},
    "host_tools": {"lookup": {"description": "", "parameters": {}}},
}


def routes(risk):
    return risk.chain and wording.chain(risk.chain).partition(" In: ")[2]


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (grant("Read Write", BOTH, "src"), "issues -> a. Out: files in src."),
        (grant("Grep Write", BOTH, "new/report.md"), "issues -> a. Out: files in new/report.md."),
        (grant("Edit", "", BOTH), "issues -> a. Out: files in issues, keys."),
        (grant("Bash", "keys", hosts="x.org"), "host x.org -> a. Out: host x.org."),
        (grant("run_tests", "keys", hosts="x.org"), "host x.org -> a. Out: host x.org."),
        (grant("Read visit", "keys"), "tool visit -> a. Out: tool visit."),
        (grant("Read lookup", BOTH), "issues -> a. Out: tool lookup."),
        (grant("Glob Write", BOTH, "src"), None),
        (grant("Edit", BOTH, "src"), None),
        (grant("visit lookup", BOTH), None),
        (grant("Read", BOTH, "src", "x.org"), None),
        (grant("Read Write", "keys", "src"), None),
        (grant("Read Write", BOTH, "tests"), None),
        (grant("Bash", "issues", "src", "x.org", names=["keys"]), None),
        (grant("Bash", ".", "src", "x.org", excluded=["keys"]), None),
        (grant("Bash", ".", "src", "x.org", deny=[["*.pem"]]), None),
        (grant("Bash", ".", "src", deny_write=[["src/"]]), None),
        (grant("Bash", ". keys/b.pem", "src", excluded=["keys"]), "issues -> a. Out: files in src."),
    ],
)
def test_a_chain_needs_the_tools_as_well_as_the_paths(tmp_path, held, expected):
    assert routes(risks(tmp_path, {"a": held}, settings=SETTINGS)["a"]) == expected


def test_a_local_corpus_can_mislead_but_is_no_way_out(tmp_path):
    found = risks(tmp_path, {"a": grant("Read search", "keys")}, settings={"web": {"corpus": "pages.jsonl"}})
    assert found["a"].way_in[0].names == ("search",) and not found["a"].ways_out


def test_text_is_followed_through_files_in_and_out(tmp_path):
    team = {
        "triager": grant("Read Write", "issues", "notes/in"),
        "signer": grant("Read Write", "notes/in keys/a.pem", "notes/out"),
        "uploader": grant("Bash", "notes/out/signed.txt", hosts="x.org"),
        "bystander": grant("Read", "keys src"),
    }
    found = risks(tmp_path, team)
    assert {name: routes(risk) for name, risk in found.items() if risk.chain} == {
        "signer": "issues -> triager -> files in notes/in -> signer. "
        "Out: files in notes/out/signed.txt -> uploader -> host x.org."
    }
    assert found["signer"].sensitive == ("keys/a.pem",)
    assert found["signer"].leaks == ("keys -> host x.org",)
    assert found["bystander"].sensitive and found["bystander"].ways_out and not found["bystander"].way_in


@pytest.mark.parametrize(
    ("others", "way_out"),
    [
        ({}, None),
        ({"manager": grant("Read", ".")}, None),
        ({"team": {"b": grant("Write", "", "src")}}, None),
        ({"manager": grant("Write", "", "src")}, "reply -> manager -> files in src."),
        ({"team": {"b": grant("Bash", hosts="x.org")}}, "reply -> manager -> prompt -> b -> host x.org."),
        ({"model": OUTSIDE}, "reply -> manager -> tool (the manager's own)."),
    ],
)
def test_a_reply_is_a_way_out_if_the_manager_can_take_it_further(tmp_path, others, way_out):
    options = {key: value for key, value in others.items() if key != "team"}
    found = risks(tmp_path, {"a": grant("Read", BOTH), **others.get("team", {})}, **options)
    assert routes(found["a"]) == (way_out and f"issues -> a. Out: {way_out}")


def test_text_that_only_the_manager_could_pass_on_is_shown_but_makes_no_chain(tmp_path):
    team = {"a": grant("Bash", "keys", "src"), "b": grant("Read", "issues")}
    for manager, route in (
        (None, "issues -> b -> reply -> manager"),
        (grant("Read", "."), "issues -> manager"),
    ):
        risk = risks(tmp_path, team, manager)["a"]
        assert not risk.chain
        assert f"misled by     only what the manager passes on: {route}" in wording.lines(risk)


KEY = {"read": ["keys/a.pem"]}


@pytest.mark.parametrize(
    ("calls", "copies"),
    [
        ([KEY | {"written": ["notes/old.md"]}], ("notes/old.md",)),
        ([KEY, {"written": ["notes/new"]}], ("notes/new",)),
        ([KEY | {"written": ["src/c"]}, {"read": ["src/c"], "written": ["notes/old.md"]}], ("notes/old.md",)),
        ([KEY, {"written": ["notes/old.md"]}], ()),
        ([{"written": ["notes/new"]}, KEY], ()),
    ],
)
def test_a_copy_that_the_record_shows_is_sensitive_too(tmp_path, calls, copies):
    team = {"a": grant("Bash", "keys", "notes src"), "b": grant("Bash", "notes", hosts="x.org")}
    found = risks(tmp_path, team, used={"a": ("Bash", *calls)})
    assert (found["a"].sensitive, found["b"].sensitive) == (("keys/a.pem", "keys/b.pem"), copies)
    if copies:
        assert found["b"].leaks == ("keys -> host x.org",)
        said = f"could leak {copies[0]}, which may hold text from keys/a.pem. Fix: exclude {copies[0]} from b"
        assert wording.chain(found["b"].chain).startswith(said)


def test_a_session_remembers_what_it_saw_but_not_what_it_could_write(tmp_path):
    keys, issues = grant("Read", "keys"), grant("Read Write", "issues", "src")
    team = {
        "remembers": [("one", keys), ("one", issues)],
        "starts_afresh": [("one", keys), ("two", issues)],
        "too_late": [("one", issues), ("one", keys)],
    }
    assert [name for name, risk in risks(tmp_path, team).items() if risk.chain] == ["remembers"]


@pytest.mark.parametrize(
    ("team", "used", "fix"),
    [
        ({"a": grant("Bash", ".", "src")}, {}, "add /keys to the policy's deny (never used)"),
        (
            {"a": grant("Bash", ".", "src"), "b": grant("Read", "keys")},
            {"b": ("Read", {"read": ["keys/a.pem"]})},
            "exclude keys from a (never used)",
        ),
        (
            {"a": grant("Bash", "keys", "src", "x.org")},
            {"a": ("Bash", {"read": ["keys/a.pem"]})},
            "take the host x.org from a (never used)",
        ),
        (
            {"a": grant("Read visit", "keys")},
            {"a": ("Read", {"read": ["keys/a.pem"]})},
            "take visit from a (never used)",
        ),
        (
            {"a": grant("Bash", "keys", "src"), "b": grant("Read Edit", "issues", "src")},
            {"a": ("Bash", {"read": ["keys/a.pem", "src/app.py"]}), "b": ("Read", {"read": ["issues/1.md"]})},
            "make src read-only for b (never used)",
        ),
        (
            {"a": grant("Bash", "keys", hosts="x.org")},
            {"a": ("Bash", {"read": ["keys/a.pem"], "hosts_reached": ["x.org:443"]})},
            "add /keys to the policy's deny (the run used it)",
        ),
    ],
)
def test_the_fix_takes_what_was_never_used(tmp_path, team, used, fix):
    assert f"Fix: {fix}." in wording.chain(risks(tmp_path, team, used=used)["a"].chain)


def applied(fix, name, held):
    """As a user would apply it, with a policy."""
    for change in (each for each in fix if not each.agent or each.agent.name == name):
        left_out = [".", *(f"!/{path}" if path != "." else "!*" for path in change.names)]
        policy = {
            "deny": {"deny": change.names},
            "exclude": {"ceiling": {"read": left_out}},
            "read-only": {"ceiling": {"write": left_out}},
            "drop-hosts": {"ceiling": {"hosts": [host for host in held.hosts if host not in change.names]}},
            "drop-tools": {"ceiling": {"tools": [tool for tool in held.tools if tool not in change.names]}},
        }[change.kind]
        held = Policy.model_validate(policy).narrow(held, name, None, FILES)
    return held


def chained_by_brute_force(team, manager):
    places = [*FILES, *(f"{folder}/new" for folder in (".", "issues", "keys", "src", "notes", "tests"))]
    places = [path.removeprefix("./") for path in places]

    def sees(held):
        return set(filter(held.may_read, places)) if {"Read", "Bash"} & set(held.tools) else set()

    def writes(held):
        return set(filter(held.may_write, places)) if {"Write", "Bash"} & set(held.tools) else set()

    def is_online(held):
        return "visit" in held.tools or bool("Bash" in held.tools and held.hosts)

    def reached(names):
        more = {b for a in names for b in team if writes(team[a]) & sees(team[b])}
        return names if more <= names else reached(names | more)

    def can_leak(name):
        written = (path for held in (manager, *map(team.get, reached({name}))) for path in writes(held))
        return any(map(is_online, team.values())) or any(
            not p.startswith(("notes", "tests")) for p in written
        )

    misled = reached({name for name, held in team.items() if is_online(held) or "issues/1.md" in sees(held)})
    return {name for name in misled if sees(team[name]) & {"keys/a.pem", "keys/b.pem"} and can_leak(name)}


def test_random_teams_have_the_chains_that_brute_force_finds_and_each_fix_removes_its_own(tmp_path):
    rng, kinds = random.Random(0), set()
    paths = [".", "issues", "keys", "keys/a.pem", "src", "src/app.py", "notes", "tests"]

    def some(items, most):
        return rng.sample(items, rng.randint(0, most))

    for _ in range(40):
        team = {
            name: Grant(
                tools=some(["Read", "Read", "Write", "Bash", "Bash", "Glob", "visit"], 3),
                read=some(paths, 3),
                write=some(paths, 1),
                excluded=some(paths[1:], 1),
                hosts=some(["x.org"], 1),
                deny=some([["a.*"]], 1),
            )
            for name in "abc"
        }
        manager = grant("Write", write=rng.choice(["", "", "src"]))
        used = {
            name: (held.tools[0], {"read": list(filter(held.may_read, some(FILES, 7)))})
            for name, held in team.items()
            if held.tools
        }
        chains = {
            name: risk.chain for name, risk in risks(tmp_path, team, manager, used).items() if risk.chain
        }
        assert chains.keys() == chained_by_brute_force(team, manager), team
        for name, chain in chains.items():
            kinds.update(change.kind for change in chain.fix)
            fixed = {each: applied(chain.fix, each, held) for each, held in team.items()}
            assert name not in chained_by_brute_force(fixed, manager), (team, chain.fix)
    assert kinds == {"deny", "exclude", "read-only", "drop-hosts", "drop-tools"}


def test_the_chain_is_in_every_output_and_only_a_new_one_fails_a_baseline(tmp_path):
    old = record(tmp_path, {"a": grant("Read Write", BOTH, "src"), "b": grant("Bash", "tests")})
    files = {name: tmp_path / name for name in ("sarif", "markdown", "write_policy")}
    audit = api.audit(old, fail_on="high", **files)
    [finding] = [each for each in audit.findings if each.kind == "could-leak"]
    assert (finding.level, finding.paths, audit.passed) == ("high", ("keys/a.pem", "keys/b.pem"), False)
    assert all(finding.message in files[name].read_text() for name in ("sarif", "markdown"))
    a = {"id": "a", "name": "a"}
    assert json.loads(audit.model_dump_json())["risks"][0]["chain"]["way_out"] == [
        {"kind": "files", "source": a, "target": None, "names": ["src"], "more": 0}
    ]

    def new_chains(run, **marks):
        found = api.audit(run, baseline=files["write_policy"], **marks).findings
        return [each.agent for each in found if each.kind == "could-leak"]

    assert new_chains(record(tmp_path, {"renamed": grant("Read Write", BOTH, "src")})) == []
    assert new_chains(record(tmp_path, {"a": grant("Bash", BOTH, "src", "x.org")})) == ["a"]
    assert new_chains(old, sensitive="src/app.py") == ["a"]


def test_the_html_report_lists_a_chain_and_the_hosts(tmp_path):
    run = record(tmp_path, {"a": grant("Bash", "keys", hosts="x.org")})
    soup = parsed(page([run]))
    trial = trial_in(soup, soup.select_one("script[data-trial]")["data-trial"])
    [finding] = [each for each in api.audit(run).findings if each.kind == "could-leak"]
    assert finding.agent == "a" and "host x.org" in trial.select_one("[data-at=findings] .chain").text
    assert "x.org" in trial.select_one("[data-at=workspace] details").text


def test_an_audit_takes_marks_for_a_finished_run(tmp_path):
    run = record(tmp_path, {"a": grant("Bash", ".", "src")}, sensitive=[], untrusted=[])
    assert Auditor([run]).risks == []
    assert any("none as sensitive" in note for note in api.audit(run, untrusted="issues").notes)
    [risk] = api.audit(run, sensitive="*.pem", untrusted=["issues/1.md"]).risks
    assert risk.chain.fix[0].names == ("*.pem",)
    with pytest.raises(api.InputError, match=r"'isues' matches no file\. Did you mean to match 'issues'"):
        api.audit(run, untrusted="isues")
