"""No word of a command line, and no line of a settings file, is dropped or changed."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from snakemake.common.configfile import load_configfile
from support import ROOT

from scca import InputError
from scca.cli import main
from scca.pipeline.configfiles import read_settings, restore_text
from scca.settings.analysis import Settings
from scca.settings.base import rejoined, split_commas

RUN = ["run", "x.csv", "y.csv", "--samples", "sheet.csv"]
NAMES = ["007", "180.0", "1.10", "1e5", "no", "null", "2020-01-02", "12:30", "0x1F"]


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """Gives the settings that Snakemake would read, and its command line."""
    seen = []

    def follow(command, quiet):
        config = load_configfile(command[command.index("--configfile") + 1])
        seen.append((Settings.parse(config), command[: command.index("--snakefile")]))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("scca.pipeline.launch._follow", follow)

    def launch(*arguments):
        assert main(arguments) == 0
        return seen.pop()

    return launch


def test_repeated_lists_add_up_and_one_value_may_be_repeated(launched):
    words = "--confounders batch --confounders=age,sex --missing_code -9,-99 --missing-code -1"
    settings, _ = launched(*RUN, *words.split(), "--seed", "2", "--seed=2", "--keep_extreme")
    assert settings.confounders == ("batch", "age", "sex")
    assert (settings.missing_code, settings.seed) == (("-9", "-99", "-1"), 2)
    assert settings.keep_extreme


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--group a --group b", '--group was given as "a" and "b"'),
        ("-o a --outdir b", "--outdir was given as"),
        ("-c1 -c 2", "--cores was given as"),
        ("--configfile a --configfile b", "--configfile was given as"),
        ("--refit --no-refit", "--refit was given as"),
        ("--groups subject", "Write --group."),
        ("--groups=a=b", "Write --group."),
        ("--batch plate", "Write --confounders."),
        ("--conf age", "Write --conf"),
        ("--config mine.yaml", "Write --configfile."),
        ("-confounders age", "Write --confounders."),
        ("-rank 2", "Write --rank."),
        ("--dry", "Write --dry-run."),
        ("--directory out", "Write --outdir."),
        ("--report out.html", 'Unknown option "--report"'),
        ("--touch", 'Unknown option "--touch"'),
        ("-nt", 'Unknown option "-nt"'),
        ("-n 100", 'Unexpected word "100"'),
        ("colar", "Did you mean --method colar?"),
        ("rank=2", "Write --rank."),
        ("--confounders batch age", "Separate the values of --confounders with commas"),
        ("--until refin", 'Did you mean "refine"?'),
        ("--default-resources a=b stray", 'Unexpected word "stray"'),
        ("-j 2 --jobs 3", "--jobs was given as"),
        ("--rank 2 --config rank=3", "give this only as --rank"),
        ("--retries many", "invalid int value"),
        ("--rank", "expected one argument"),
    ],
)
def test_a_word_that_cannot_be_used_gets_one_line(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    assert main([*RUN, *words.split()]) == 1
    assert [message in line for line in capsys.readouterr().err.splitlines()] == [True]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("chek a b", 'Did you mean "check"?'),
        ("check a b --groups c", "Write --group."),
        ("check a b --dry-run", 'Unknown option "--dry-run"'),
        ("apply m a -o b -o c", "--outdir was given as"),
        ("simulate -o a --n 20 --n 30", "--n was given as"),
        ("clean a b", 'Unexpected word "b"'),
    ],
)
def test_every_command_accounts_for_its_words(capsys, words, message):
    assert main(words.split()) == 1
    assert [message in line for line in capsys.readouterr().err.splitlines()] == [True]


@pytest.mark.parametrize(
    "words",
    [
        "--dry-run",
        "-np",
        "-j4",
        "--until prepare",
        "--executor local --jobs 3",
        "--config rank=2 method=colar",
        "--default-resources slurm_account=lab slurm_partition=short",
    ],
)
def test_snakemakes_options_reach_it_wherever_they_stand(launched, words):
    assert launched(*RUN, *words.split())[1] == words.split()
    Path("mine.yaml").write_text("x: x.csv\ny: y.csv")
    settings, extra = launched("run", *words.split(), "--configfile", "mine.yaml")
    assert (settings.paths[0].name, extra) == ("x.csv", words.split())


def test_snakemakes_repeated_lists_add_up_too(launched):
    words = "-R refine --default-resources a=1 --forcerun=split --default-resources b=2"
    expected = "--forcerun refine split --default-resources a=1 b=2"
    assert launched(*RUN, *words.split())[1] == expected.split()


def test_names_keep_their_text_on_the_way_to_snakemake(launched):
    Path("mine.yaml").write_text(
        f"exclude: [{', '.join(NAMES)}]\ngroup: 007\nmethod: capit\nrefit: no\ntime:"
    )
    settings, _ = launched(*RUN, "--configfile", "mine.yaml")
    assert (list(settings.exclude), settings.group) == (NAMES, "007")
    assert (settings.refit, settings.time) == (False, None)
    settings, _ = launched(*RUN, *(word for name in NAMES for word in ("--exclude", name)))
    assert list(settings.exclude) == NAMES


def test_a_name_with_commas_is_made_whole_again():
    names = ["a", "b", "1,2-diol", "1,2,3-triol", "Glucose, fasting"]
    items = split_commas("a,1,2-diol,b,glucose, fasting,1,2,3-triol,1")
    assert rejoined(items, names) == ["a", names[2], "b", names[4], names[3], "1"]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.yaml").write_text("x: ~/x.csv\ny: ~$y.xlsx\noutdir: ~\nsamples: ~")
    settings = Settings.parse(read_settings(tmp_path / "mine.yaml"))
    assert settings.paths == [tmp_path / "x.csv", Path("~$y.xlsx")]
    assert (settings.outdir, settings.samples) == (tmp_path, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("confounders: a\nrank: 1\nconfounders: b", 'line 3: "confounders" is set twice'),
        ("studies:\n  seed: 1\n  'seed': 2", 'line 3: "seed" is set twice'),
        ('{"rank": 1, "rank": 2}', '"rank" is set twice'),
        ("rank: 1\nx: a: b", "line 2: this is not YAML"),
    ],
)
def test_a_fault_in_a_settings_file_is_placed(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_settings(tmp_path / "mine.yaml")


def test_plain_snakemake_keeps_names_and_refuses_repeats(tmp_path):
    def restored(*texts, arguments=(), **overrides):
        paths, config = [tmp_path / f"{k}.yaml" for k in range(len(texts))], {}
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
            config |= load_configfile(path)
        config |= overrides
        given = SimpleNamespace(configfiles=paths, config_args=arguments)
        restore_text(config, ROOT / "config/config.yaml", given)
        return config

    files = "exclude: [007, 1.10]\ngroup: 01\ntime: a", json.dumps({"group": "no"})
    expected = {"exclude": ["007", "1.10"], "group": "no", "time": "1.50"}
    assert restored(*files, arguments=["time=1.50"], time=1.5) == expected
    with pytest.raises(SystemExit, match="set twice"):
        restored("rank: 1\nrank: 2")
    with pytest.raises(SystemExit, match="set twice"):
        restored(arguments=["confounders=a", "confounders=b"])


def test_a_tables_settings_can_be_given_by_its_name_or_its_position(launched):
    words = "--names", "mrna,16S", "--16S-transform", "clr", "--x-max-features=3"
    tables = launched(*RUN, *words)[0].tables
    found = {name: (t.file.name, t.transform, t.max_features) for name, t in tables.items()}
    assert found == {"mrna": ("x.csv", "auto", 3), "16S": ("y.csv", "clr", None)}
