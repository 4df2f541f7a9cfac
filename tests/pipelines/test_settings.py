import inspect
from dataclasses import fields

import pytest
from scanning import run

import shapesight as ss
from shapesight.engine.resources import Resources
from shapesight.pipelines import settings
from shapesight.pipelines.api import FindOptions


@pytest.mark.parametrize(
    ("keywords", "groups"),
    [
        (settings.ScanOptions, [settings.ScanSettings]),
        (settings.FolderOptions, [settings.ScanSettings, settings.OutputSettings, Resources]),
        (settings.WatchOptions, [settings.ScanSettings, settings.OutputSettings, settings.WatchSettings]),
        (settings.RibbonOptions, [settings.RibbonSettings]),
        (FindOptions, [ss.FindSettings]),
    ],
)
def test_the_typed_keywords_are_the_settings(keywords, groups):
    assert set(keywords.__annotations__) == {each.name for group in groups for each in fields(group)}


def test_every_setting_is_in_the_signature_the_docstring_and_the_command():
    usage = run("scan", "--help")
    for each in fields(settings.ScanSettings):
        assert inspect.signature(ss.scan).parameters[each.name].default == each.default
        assert f"\n{each.name}\n" in ss.scan.__doc__ and f"--{each.name.replace('_', '-')}" in usage
