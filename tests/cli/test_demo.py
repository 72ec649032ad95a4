import re

from ritornel.cli.main import run


def test_the_demo_accepts_the_first_case_of_each_job_and_rejects_the_damaged_ones(capsys):
    assert run(["demo"]) == 0
    verdicts = re.findall(r"^   (valid|INVALID) ", capsys.readouterr().out, re.MULTILINE)
    assert verdicts == ["valid", "INVALID", "INVALID"] * 3
