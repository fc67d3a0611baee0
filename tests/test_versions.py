"""pyproject.toml says what is needed; pins.txt and environment.yml follow it."""

import re
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tools.layout import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT = PYPROJECT["project"]
EXTRAS = PROJECT["optional-dependencies"]


def requirements(*lists):
    found = [Requirement(line) for lines in lists for line in lines if not line.startswith("#")]
    return [requirement for requirement in found if requirement.name != PROJECT["name"]]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_the_pins_cover_every_requirement(python, platform):
    machine = {
        "python_version": python,
        "python_full_version": f"{python}.0",
        "sys_platform": platform,
    }

    def needed(*lists):
        return [r for r in requirements(*lists) if not r.marker or r.marker.evaluate(machine)]

    pins = needed((ROOT / "pins.txt").read_text(encoding="utf-8").splitlines())
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    groups = PYPROJECT["dependency-groups"]
    for wanted in needed(PROJECT["dependencies"], *EXTRAS.values(), *groups.values()):
        version = versions.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{wanted}: run `make pins`"


def test_the_pins_name_no_address_or_path():
    for line in (ROOT / "pins.txt").read_text(encoding="utf-8").splitlines():
        assert re.fullmatch(r"#[^/]*|[\w.-]+==[\w.]+( ; [^/]*)?", line)


def test_the_notebook_extra_leaves_colabs_own_packages_in_place():
    bounds = {wanted.name: wanted.specifier for wanted in requirements(EXTRAS["notebook"])}
    for pin in requirements((ROOT / ".ci/colab.txt").read_text(encoding="utf-8").splitlines()):
        assert str(pin.specifier).removeprefix("==") in bounds[pin.name]


def test_the_conda_environment_lists_what_pip_installs():
    lab = requirements(PROJECT["dependencies"], EXTRAS["notebook"], EXTRAS["lab"])
    wanted = {requirement.name: str(requirement) for requirement in lab}  # lab's bound wins
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    python, *packages, pip, from_pip = environment["dependencies"]
    assert re.fullmatch(r"python=3\.\d+", python), "Binder reads no other form"
    assert {name.replace("matplotlib-base", "matplotlib") for name in packages} == {
        *wanted.values()
    }
    assert (pip, from_pip) == ("pip", {"pip": ["."]})
    assert environment["channels"] == ["conda-forge", "nodefaults"]
