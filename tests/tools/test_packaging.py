import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from pocketsv.recipes.pocket import model
from pocketsv.shipped import examples
from tests.helpers import REPOSITORY, need


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """The working tree, as a repository of its own."""
    need((REPOSITORY / ".git").exists(), "a git checkout")
    monkeypatch.delenv("PYTHONPATH")
    listed = subprocess.check_output(
        ["git", "ls-files", "-zco", "--exclude-standard"], cwd=REPOSITORY, text=True
    )
    for name in filter(lambda name: (REPOSITORY / name).is_file(), listed.split("\0")):
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, tmp_path / "clone" / name)
    author = "-c user.name=test -c user.email=test@example.org"
    commit = f"git init -q && git add -A && git {author} commit -qm test"
    subprocess.run(commit, shell=True, cwd=tmp_path / "clone", check=True)
    return tmp_path / "clone"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(clone, tmp_path, source):
    def call(program, *arguments):
        return subprocess.run(
            [tmp_path / "venv/bin" / program, *arguments], cwd=tmp_path
        ).returncode

    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    if source == "wheel":
        assert call("pip", "wheel", "-q", "--no-deps", clone) == 0
    assert (
        call("pip", "install", "-q", *(list(tmp_path.glob("*.whl")) or [f"git+file://{clone}"]))
        == 0
    )
    shutil.rmtree(clone)
    assert call("pocketsv", "enroll", "ada", "--profile", "pi-4", *examples.TAKES) == 0
    assert [
        call("pocketsv", "verify", "ada", path) for path in (examples.OWNER, examples.IMPOSTOR)
    ] == [0, 1]
    assert call("pocketsv", "bundle", "--profile", "handheld", "-o", "b.tar.gz") == 0
    with tarfile.open(tmp_path / "b.tar.gz") as archive:
        assert "pocketsv-bundle/app/pocketsv/firmware_profiles/pi-5.toml" in archive.getnames()


def test_the_demo_sets_itself_up_and_prints_what_the_readme_shows(clone):
    printed = subprocess.check_output([clone / "tools/demo"], text=True)
    assert printed in (REPOSITORY / "README.md").read_text()


def test_the_shipped_model_takes_at_most_900_kb():
    assert os.path.getsize(model.PATH) <= 900_000
