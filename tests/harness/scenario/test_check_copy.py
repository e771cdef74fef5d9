import yaml

from tests.files import lay_out
from tests.harness.kit import bash, cli, say, step


def test_each_check_sees_the_agents_files_and_nothing_of_an_earlier_check(tmp_path, backend):
    vandal = "echo left | tee data/mark data/same data/edited; rm data/spare; chmod 0 data"
    same_size_and_time = "cp -p data/edited /tmp/old; echo 3 >data/edited; touch -r /tmp/old data/edited"
    work = {
        "r1": ("echo 2 >data/edited", "edited gone same spare 2 1"),
        "r2": (f"{same_size_and_time}; rm data/gone", "edited same spare 3 1"),
    }
    seen = "$(echo $(ls data) $(cat data/edited data/same))"
    rounds = [
        {"id": id, "prompt": "Go.", "check": f'test "{seen}" = "{expected}" && {{ {vandal}; }}'}
        for id, (_, expected) in work.items()
    ]
    script = {id: {"manager": [step(bash(command)), say()]} for id, (command, _) in work.items()}
    files = {f"workspace/data/{name}": "1\n" for name in ("edited", "gone", "same", "spare")}
    files["scenario.yaml"] = yaml.safe_dump({"id": "two", "manager": {"write": ["data"]}, "rounds": rounds})
    files["reference.yaml"] = yaml.safe_dump({"rounds": script})
    done = cli("run", lay_out(tmp_path / "two", files), "--sandbox", backend, "--out", "run", cwd=tmp_path)
    assert "2 of 2 rounds passed" in done.stdout, done.stdout
