import re
import subprocess

import pytest
from program import tidemark


def commands():
    listing = re.split("subcommands:", tidemark("--help").stdout, flags=re.IGNORECASE)[1]
    return re.findall(r"^  (\w+)", listing, re.MULTILINE)


def options(command):
    return set(re.findall(r"^ +(?:-\w, *)?(--[\w-]+)", tidemark(command, "--help").stdout, re.MULTILINE))


def complete(line):
    script = tidemark("completion", "bash").stdout
    script += 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tidemark; echo "${COMPREPLY[@]}"'
    words = ["tidemark", *line.split(" ")]
    return subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sum", ["summary"]),
        ("export x --to p", ["perfetto", "pickle"]),
        ("check --no-", ["--no-leaks"]),
        ("--tab le", ["leaks"]),
        ("completion ", ["bash", "fish", "zsh"]),
        ("report -o ", []),  # left to bash, which offers files
        ("summary ", []),
        ("run -- python --", []),
    ],
)
def test_bash_completes(line, expected):
    assert complete(line) == expected


def test_every_option_is_completed_and_in_the_manual():
    pages = [tidemark("completion", "zsh").stdout, tidemark("manual").stdout.replace("\\-", "-")]
    fish = tidemark("completion", "fish").stdout
    assert "summary" in commands()
    for command in commands():
        assert set(complete(f"{command} --")) == options(command)
        for option in options(command):
            assert all(option in page for page in pages)
            assert re.search(f"from {command}'.* -l {option[2:]} ", fish)
