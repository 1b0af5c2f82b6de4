"""Installing as users do, outside the checkout and without extras."""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


@pytest.fixture(scope="module")
def clean(tmp_path_factory, built):
    """Runs a program of a new environment that holds the wheel and its dependencies alone."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": folder}))
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("HDABENCH", "PYTHON"))}

    def run(program, *arguments, cwd=folder):
        done = subprocess.run(
            [scripts / program, *arguments],
            cwd=cwd,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("pip", "install", built["wheel"])
    return run


def test_the_wheel_ships_its_type_information(built):
    names = zipfile.ZipFile(built["wheel"]).namelist()
    assert {"hdabench/py.typed", "hdabench_plugins/py.typed"} <= set(names)


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_each_form_runs_the_main_job_without_torch(clean, built, form, tmp_path):
    package = built.get(form, f"git+{ROOT.as_uri()}")
    clean("pip", "install", "--force-reinstall", "--no-deps", package)
    assert "pip install torch" in clean("hdabench", "list", "methods")
    table = clean("hdabench", "run", "--methods", "kmf,dmmc,mkmf", "--splits", "2", cwd=tmp_path)
    assert table.count("±") > 3


def test_the_example_package_installs_and_runs(clean, tmp_path):
    clean("pip", "install", ROOT / "examples" / "hdabench-relative")
    clean("hdabench", "check", "relative")
    assert "relative" in clean(
        "hdabench", "run", "--methods", "relative", "--controls", cwd=tmp_path
    )


def test_a_new_method_works_unedited_and_its_edits_are_noticed(clean, tmp_path):
    def run_ids():
        clean(
            "hdabench",
            "run",
            "--methods",
            "mine,kmf",
            "--splits",
            "1",
            "--output",
            "o.csv",
            cwd=tmp_path,
        )
        return [
            line.rpartition(",")[2] for line in (tmp_path / "o.csv").read_text().splitlines()[1:]
        ]

    clean("hdabench", "new", "method", "mine", cwd=tmp_path)
    clean("pip", "install", "-e", "./mine", cwd=tmp_path)
    clean("hdabench", "check", "mine", cwd=tmp_path)
    before, file = run_ids(), tmp_path / "mine" / "hdabench_mine.py"
    file.write_text(file.read_text().replace("alpha=self.alpha", "alpha=2 * self.alpha"))
    after = run_ids()
    assert before[0] != after[0] and before[1] == after[1]
