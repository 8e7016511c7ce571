import bz2
import gzip
import lzma

import duckdb
import pytest

from embedlint.core.errors import EmbedlintError

CLEAN = "user,tags\n1,a|b\n2,b\n2,\n30,c|a|b\n"


@pytest.fixture
def clean(write, measure):
    return measure(write("clean.csv", CLEAN))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2),
        CLEAN.replace("b\n", "b\r\n"),
        CLEAN.replace("a|b\n2", '"a|b"\r\n2'),
        CLEAN.replace("\n2,b", "\n  \n2,b"),
        "Clicks by user\r\n\r\n" + CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        "\n\n" + CLEAN.replace("\n2,b", "\n\n,\n2,b") + ",\n\n",
        "Clicks by user\n\n" + CLEAN,
        "Clicks,\n,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        '"user","tags"\n"1","a|b"\n"2","b"\n"2",""\n"30","c|a|b"\n',
        CLEAN.replace("\n", ",,\n"),
    ],
)
def test_a_spreadsheets_file_reads_as_the_clean_one(write, measure, clean, text):
    assert measure(write("saved.csv", text)) == clean


def test_every_format_gives_the_same_figures(write, measure, clean):
    columns = {"user": [1, 2, 2, 30], "tags": ["a|b", "b", None, "c|a|b"]}
    lines = write("a.jsonl", **columns)
    paths = [lines, write("a.parquet", **columns), write("a.ndjson.gz", gzip.compress(lines.read_bytes()))]
    paths += [write(f"a.csv.{end}", codec.compress(CLEAN.encode())) for end, codec in [("gz", gzip), ("bz2", bz2)]]
    paths += [write("A.TSV.xz", lzma.compress(CLEAN.replace(",", "\t").encode())), lines.with_name("a.csv.zst")]
    duckdb.read_json(str(lines)).write_csv(str(paths[-1]), compression="zstd")
    for path in paths:
        assert measure(path) == clean, path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
@pytest.mark.parametrize(("name", "pack"), [("a.csv", bytes), ("a.csv.gz", gzip.compress), ("a.csv.xz", lzma.compress)])
def test_line_ends_may_change_late(write, measure, name, pack, encoding):
    text = "u,i\n" + "1,é\n" * 9000 + "7,é\r\n" * 9
    columns = measure(write(name, pack(text.encode(encoding))), encoding=encoding)
    assert (columns["u"].lookups, columns["u"].max_id, columns["i"].distinct) == (9009, 7, 1)


def test_folders_and_globs(write, measure, clean, tmp_path, notes):
    first = write("logs/day=1/a.csv", "user,tags\n1,a|b\n2,b\n")
    write("logs/day=2/b.tsv", "TAGS\tuser\n\t2\nc|a|b\t30\n")
    for name in ("_SUCCESS", ".a.csv.crc", "schema.json", "day=2/empty.csv"):
        write(f"logs/{name}", "")
    (tmp_path / "logs/loop").symlink_to(tmp_path / "logs")
    assert measure(tmp_path / "logs") == clean
    (tmp_path / "logs/loop").unlink()
    assert "schema.json" in notes[0]
    assert measure(tmp_path / "logs/**/*.?sv", first) == clean


def test_what_is_passed_over_is_told(write, measure, notes):
    measure(write("a.csv", "Clicks\n" + CLEAN + ",\n"))
    assert "starts on line 2" in notes[0]
    assert "1 row with nothing" in notes[1]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("tags\na|b|c\na|b|d\nb|c|d\n", ["tags"], 3),
        ('tags\na|b\n""\nc\nd|e|f\n', ["tags"], 4),
        ("a|b\n1|2\n3|4\n", ["a", "b"], 2),
        ("1\t2\n3\t4\n", ["column0", "column1"], 2),
        ("1,,\n3,4,5\n", ["column0", "column1", "column2"], 2),
        ("u,i\n#a,1\nb,2\n#c,3\n", ["u", "i"], 3),
        ("u,i\n'a,1\nb',2\nc,3\n", ["u", "i"], 3),
        ('u\tt\n1\t"Heat" x\n2\t"b\n', ["u", "t"], 2),
        ('u,t\n1,"a\nb"\n2,c\n', ["u", "t"], 2),
        ('u,t\n1,"a\n\nb"  \n2,"\nc"\n', ["u", "t"], 2),
        (",u,U\n0,1,2\n", ["column0", "u", "U_2"], 1),
    ],
)
def test_no_row_is_lost_to_the_sniffer(write, measure, text, names, rows):
    columns = measure(write("a.csv", text))
    assert (list(columns), columns[names[0]].lookups) == (names, rows)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "u,i\n1,2\n3,4,5\n6,7\n", "line 3 has 3 values, but the table has 2 columns"),
        ("a.csv", "u,i\n1,2\r\n3,4,5\n6,7\n", "a.csv: line 3 has 3 values, but the table has 2 columns"),
        ("a.tsv", "Clicks\nu\ti\n1\t2\n3\t4\nSource: us\n", "line 5 has"),
        ("a.csv", "u,i\n1,2\n3\n6,7\n", "line 3 has 1 value, but the table has 2 columns"),
        ("a.csv", "u,i\n1,2\n3,4\n6,7,8\n9,9,9\n", "line 4 has"),
        ("a.csv", "u,i\n" + "1,2\n" * 50_000 + "3\n", "line 50002 has"),
        ("a.csv", 'u,i\n1,"2\n3,4\n', "line 2 has a quote that is not closed"),
        ("a.csv", 'u,i\n1,"a\nb"\n\n2, "c,d" \n3,4,\n5\n', "line 7 has 1 value"),
        ("a.csv", 'u,t\n1,"a \\"b\\", c"\n2,d\n3\n', "line 4 has 1 value"),
        ("a.dat", "1::2\n3::4\n5::6::7\n8::9\n", "line 3 has 3 values"),
        ("a.csv", "u,i\n1," + "é" * 1_000_000 + "\n", "line 2 is longer than 2 MB"),
        ("a.csv", CLEAN.encode("utf-16-le"), "--encoding"),
        ("a.csv", "u,i\nä,1\n".encode("latin-1"), "--encoding"),
        ("a.csv", CLEAN.encode("utf-16"), "--encoding"),
        ("a.csv", "", "empty"),
        ("a.csv", "u,i\n", "no rows"),
        ("a.csv", "x\n0.5\n", "no column holds ids"),
        ("a.csv.gz", gzip.compress(CLEAN.encode() * 999)[:-30], "a.csv.gz"),
        ("a.csv.xz", b"nonsense", "cannot unpack"),
        ("a.jsonl", '{"a": 1}\n{"a": \n{"a": 2}\n', "Malformed JSON"),
        ("a.parquet", "not parquet at all", "a.parquet"),
        ("a.xlsx", "PK", "save the data as"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(write, measure, name, content, cause):
    with pytest.raises(EmbedlintError, match=cause):
        measure(write(name, content))


def test_a_bad_row_is_placed_in_the_users_file_and_not_in_a_copy(write, measure):
    bad = write("b.csv.xz", lzma.compress(f"{CLEAN}7\r\n".encode()))
    with pytest.raises(EmbedlintError) as refusal:
        measure(write("a.csv", CLEAN), bad)
    assert str(refusal.value).startswith(f"{bad}: line 6 has 1 value")


def test_a_bad_row_where_duckdb_would_split_the_file_is_refused(write, measure):
    row = "1," + "2" * 97 + "\n"
    with pytest.raises(EmbedlintError, match="line 80002 has 1 value"):
        measure(write("a.csv", "u,i\n" + row * 80_000 + "3\n" + row * 10))


def test_other_encodings_are_read_when_named(write, measure, clean):
    assert measure(write("a.csv", CLEAN.encode("utf-16")), encoding="utf-16") == clean
    assert measure(write("b.csv", CLEAN.replace("c", "ç").encode("latin-1")), encoding="latin-1") == clean


def test_files_that_do_not_belong_together_are_refused(write, measure, tmp_path):
    first = write("a.csv", CLEAN)
    with pytest.raises(EmbedlintError, match="different columns"):
        measure(first, write("b.csv", "item\n1\n"))
    with pytest.raises(EmbedlintError, match="mixes"):
        measure(first, write("b.jsonl", user=[1]))
    with pytest.raises(EmbedlintError, match="no such file"):
        measure(first, tmp_path / "*.parquet")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1::1193::5\n1::661::3\n2::914::3\n", ["column0", "column1", "column2"]),
        ('1::"Up", Again (1995)\n2::Heat, The\n3::Go, Go\n', ["column0", "column1"]),
        ("68fd1e64\t80e26c9b\n05db9164\t\n8cf07265\tf0cf0024\n", ["column0", "column1"]),
        ("deadbeef\n05db9164\n8cf07265\n", ["column0"]),
        ("0x1f,0xa\n0x2c4,0xb\n0x3d,0xc\n", ["column0", "column1"]),
        ("u17,tea\nu2,milk\nu300,tea\n", ["column0", "column1"]),
        ("C1\tC10\n68fd1e64\t80e26c9b\n05db9164\t68fd1e64\n8cf07265\tf0cf0024\n", ["C1", "C10"]),
        ("f10,face\n123,0a1b\n456,ffe0\n789,1234\n", ["f10", "face"]),
        ('u,t\n1,"a \\"b\\", c"\n2,d\n3,e\n', ["u", "t"]),
        ("ids\n1;2;3\n4;5;6\n7\n", ["ids"]),
    ],
)
def test_delimiters_and_headers_of_public_data_sets(write, measure, text, names):
    columns = measure(write("a.dat", text))
    assert (list(columns), columns[names[0]].lookups) == (names, 3)


def test_a_partition_column_gets_a_note(write, measure, notes, tmp_path):
    write("log/shop=7/user=1/a.parquet", user=[1])
    assert list(measure(tmp_path / "log")) == ["user"]
    assert ["partition column `shop`" in note for note in notes] == [True]
