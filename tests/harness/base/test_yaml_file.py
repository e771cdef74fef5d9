import pytest

from harness.base.errors import InputError
from harness.base.frozen import Frozen
from harness.base.yaml_file import MAX_BYTES, Untyped, YamlFile


class Item(Frozen):
    id: str
    size: int = 0


class Shelf(Frozen):
    items: tuple[Item, ...] = ()
    note: str = "none"
    free: dict[str, Untyped] = {}


@pytest.fixture
def parse(tmp_path):
    def parse(content):
        (tmp_path / "f.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return YamlFile(tmp_path / "f.yaml").parse(Shelf)

    return parse


@pytest.mark.parametrize("typed", ["1", "no", "01", "1.10", "1e3", "2026-01-01", "0x1F", "on", "1:30"])
def test_an_id_stays_as_typed(parse, typed):
    assert parse(f"items: [{{id: {typed}}}]").items[0].id == typed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(parse, encoding, newline):
    text = "---\nnote: |\n  café\n  two\nitems:\n  - id: a  \n    size: 3\n".replace("\n", newline)
    assert parse(text.encode(encoding)) == Shelf(note="café\ntwo\n", items=(Item(id="a", size=3),))


def test_a_key_with_no_value_takes_its_default(parse):
    assert parse("note:\nitems:\n") == Shelf()


def test_merge_keys_work_and_own_keys_win(parse):
    assert parse("items:\n- &a {id: a, size: 1}\n- {id: b, <<: *a}\n").items[1] == Item(id="b", size=1)


def test_untyped_values_are_numbers_only_when_unquoted(parse):
    free = parse("free: {a: 1, b: '1', c: [0.5, true], d: no, e: High}").free
    assert free == {"a": 1, "b": "1", "c": [0.5, True], "d": "no", "e": "High"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "note: a\nitems:\n  - id: a\n    sise: 2\n",
            r"f.yaml:4: items\[0\].sise: unknown key. Did you mean 'size'",
        ),
        ("zzz: 1\n", "f.yaml:1: zzz: unknown key. The keys are: items, note, free"),
        ("note: a\nitems:\n  - size: 2\n", r"f.yaml:3: items\[0\]: 'id' is missing"),
        ("items:\n  - id: a\n    size: big\n", "f.yaml:3: .*valid integer"),
        ("note: a\nnote: b\n", "f.yaml:2: note: this key is given twice"),
        ("items:\n\t- id: a\n", "f.yaml:2: .*tab"),
        ("note: a: b\n", "f.yaml:1: .*in quotes"),
        ("note: [a\n", "f.yaml:2: .*from line 1"),
        ("- a\n", "f.yaml:1: expected keys with values"),
        ("# nothing\n", "f.yaml:1: the file is empty"),
        (b"items: []\nnote: caf\xe9\n", "f.yaml:2: .*UTF-8"),
        ("note: *missing\n", "f.yaml:1: .*undefined alias"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_cause(parse, content, message):
    with pytest.raises(InputError, match=message):
        parse(content)


def aliases(level):
    return f"l{level}: &l{level} [{', '.join([f'*l{level - 1}'] * 9)}]\n"


def merges(level):
    return f"l{level}: &l{level} {{<<: [{', '.join([f'*l{level - 1}'] * 9)}]}}\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("l0: &l0 lol\n" + "".join(map(aliases, range(1, 20))), "aliases"),
        ("l0: &l0 {a: b}\n" + "".join(map(merges, range(1, 20))), "aliases"),
        (f"l0: &l0 {'x' * 200_000}\n" + aliases(1) + aliases(2), "aliases"),
        ("note: &a [*a]\n", "aliases"),
        ("note: " + "[" * 100_000, "nested more than"),
        ("#" * (MAX_BYTES + 1), "larger than the limit"),
    ],
    ids=["aliases", "merges", "text", "circular", "deep", "large"],
)
def test_a_file_past_a_limit_is_refused(parse, content, message):
    with pytest.raises(InputError, match=message):
        parse(content)


def test_a_python_tag_runs_nothing(parse, tmp_path):
    with pytest.raises(InputError, match="for a tag"):
        parse(f"note: !!python/object/apply:os.mkdir ['{tmp_path}/made']")
    assert not (tmp_path / "made").exists()


def test_a_number_with_no_leading_zero_is_a_number(parse):
    assert parse("free: {a: .7, b: -.5, c: .env, d: '.7'}").free == {
        "a": 0.7,
        "b": -0.5,
        "c": ".env",
        "d": ".7",
    }
