"""`nablab data`."""

import json

from nablab.cli import main
from tests.engine.tables import CLEAN


def test_json_says_what_was_understood(tmp_path, capsys):
    (path := tmp_path / "homes.csv").write_text("Homes\n" + CLEAN + "Oslo,?,2,no\n", "utf-8")
    assert main(["data", str(path), "--target", "0", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["rows"], report["task"], report["target"]) == (25, "multiclass", "city")
    assert report["classes"] == {"Lima": 8, "Oslo": 9, "Zürich": 8}
    assert [(each["kind"], each["missing"]) for each in report["columns"][:2]] == [("category", 0), ("number", 1)]
    assert report["skipped"] == [{"line": 1, "reason": "above the table"}]


def test_the_plain_report_keeps_a_file_s_control_codes_off_the_terminal(tmp_path, capsys):
    (path := tmp_path / "homes.csv").write_text(CLEAN.replace("yes", "\x1b[2Jyes"), "utf-8")
    assert main(["data", str(path), "--set", 'data.kinds={rooms="ignored"}']) == 0
    printed = capsys.readouterr().out
    assert "24 rows; target: sold (binary)" in printed
    assert "Left out: rooms (by choice)" in printed
    assert "\x1b" not in printed


def test_a_missing_file_is_one_message_and_status_2(tmp_path, capsys):
    assert main(["data", str(tmp_path / "absent.csv")]) == 2
    assert capsys.readouterr().err.startswith(f"nablab: cannot read {tmp_path}")


def test_set_takes_a_value_as_train_does(tmp_path, capsys):
    (path := tmp_path / "homes.csv").write_text(CLEAN.replace("price", "1.5"), "utf-8")
    assert (
        main(["data", str(path), "--json", "--set", "data.target=1.5", "data.header=true", "data.time=none"]) == 0
    )
    assert json.loads(capsys.readouterr().out)["target"] == "1.5"


def test_train_keeps_a_file_s_control_codes_off_the_terminal_too(tmp_path, capsys):
    (path := tmp_path / "homes.csv").write_text(CLEAN.replace("sold", "\x1b[2Jsold"), "utf-8")
    assert main(["train", "--set", f"data.file={path}", "steps=1", "data.target=3"]) == 0
    assert main(["train", "--set", f"data.file={path}", "data.target=absent"]) == 2
    for printed in capsys.readouterr():
        assert "[2Jsold" in printed
        assert "\x1b" not in printed
