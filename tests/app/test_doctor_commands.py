"""`nablab doctor` and `nablab sweep`, with their real worker processes."""

import json

import pytest

from nablab.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sine.toml").write_text(
        'steps = 200\n[data]\nname = "sine"\n[train]\noptimizer = "sgd"\nlr = 0.05\n'
    )
    (tmp_path / "own").mkdir()
    rows = [f"{n % 17 * 1000},{n % 13 / 13:.2f},{'high' if n % 13 > 6 else 'low'}" for n in range(200)]
    (tmp_path / "own/table.csv").write_text("\n".join(["size,share,kind", *rows]))
    (tmp_path / "own/recipe.toml").write_text('steps = 300\n[data]\nfile = "table.csv"\nstandardize = false\n')
    return tmp_path


@pytest.fixture
def nablab(capsys):
    def output(*words, status=0):
        assert main(list(words)) == status
        out, err = capsys.readouterr()
        return json.loads(out, parse_constant=pytest.fail) if "--json" in words else out or err

    return output


@pytest.mark.parametrize(
    ("words", "cause", "key"),
    [
        (["own/recipe.toml"], "input_scale", "data.standardize"),
        (["sine.toml", "--set", "train.lr=5"], "lr_too_high", "train.lr"),
    ],
)
def test_train_accepts_each_fix_and_repeats_its_result(nablab, folder, words, cause, key):
    result = nablab("doctor", *words, "--json")
    assert result["findings"][0]["kind"] == cause
    assert {"kind", "step", "message"} <= set(result["findings"][0])
    assert result["findings"][0]["settings"] == [key]
    assert key in result["fixes"][0]["set"]
    assert result["fixes"]
    for fix in result["fixes"]:
        (folder / "fix.json").write_text(json.dumps(fix["recipe"]))
        assert nablab("train", "fix.json", "--json")["validation"].items() <= fix["validation"].items()


def test_the_doctor_in_words(nablab):
    broken = nablab("doctor", "sine.toml", "--set", "train.lr=5")
    assert broken.startswith("lr_too_high: The learning rate 5 is too high")
    assert all(
        part in broken for part in ("Diverged at step", "largest gradient norm", "Lower the rate", "recipe=2.")
    )
    healthy = nablab("doctor", "sine.toml", "--set", "train.optimizer=adam", "train.lr=0.01", "steps=1000")
    assert healthy.startswith("Nothing is wrong by step 1,000.")


def test_a_sweep_gives_what_train_gives(nablab):
    result = nablab(
        "sweep",
        "sine.toml",
        "--vary",
        "train.lr=5,0.05",
        "--vary",
        "model.hidden=[8,8],[]",
        "--seeds",
        "2",
        "--json",
    )
    assert result["best"] == {"train.lr": 0.05, "model.hidden": [8, 8]}
    assert [point["score"] is None for point in result["results"]] == [True, True, False, False]
    alone = nablab("train", "sine.toml", "--set", "model.hidden=8,8", "seed=1", "--json")
    assert result["results"][2]["runs"][1]["validation"]["loss"] == alone["validation"]["loss"]


def test_a_random_sweep_on_own_data_is_ranked(nablab):
    words = ["--vary", "train.lr=0.003..0.03", "--vary", "data.standardize=false, true", "--random", "6"]
    header, *rows = nablab("sweep", "own/recipe.toml", *words).splitlines()
    assert header.split() == ["train.lr", "data.standardize", "validation", "findings"]
    assert len(rows) == 6
    assert (rows[0].split()[1], rows[-1].split()[-1]) == ("true", "input_scale")


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        (["train.lr"], "expected KEY=VALUE"),
        (["train.lr=fast"], "train.lr: should be a number"),
        (["train.lr=a..b"], "a span is two numbers"),
        (["train.lr=1", "train.lr=2"], "varied twice"),
        (["train.lr=0,001, 0,01"], "decimal point"),
        (["data.target=a,b"], "sweep each by itself"),
    ],
)
def test_a_bad_sweep_gets_one_message(nablab, vary, message):
    assert message in nablab("sweep", "sine.toml", *(f"--vary={one}" for one in vary), status=2)
