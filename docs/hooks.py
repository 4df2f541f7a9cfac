"""What MkDocs adds to these pages: the README, the changelog, the examples and the docstrings."""

import inspect
from pathlib import Path

import griffe
from mkdocs.structure.files import File

import shapesight

ROOT = Path(__file__).parents[1]
PUBLIC_NAMES = "<!-- public names -->"


def on_files(files, config):
    for name, page in ("README.md", "index.md"), ("CHANGELOG.md", "changelog.md"):
        text = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text.replace("](CHANGELOG.md", "](changelog.md")))
    for path in sorted([*ROOT.glob("examples/*.py"), *ROOT.glob("examples/rules/*")]):
        files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, **_):
    if PUBLIC_NAMES in markdown:
        names = sorted(shapesight.__all__, key=str.casefold)
        entries = [f"::: {getattr(shapesight, name).__module__}.{name}" for name in names]
        markdown = markdown.replace(PUBLIC_NAMES, "\n\n".join(entries))
    return markdown.replace("](../examples/", "](examples/")


class ListedOptions(griffe.Extension):
    """``core.options.takes`` adds a function's options to its docstring on import, so the source has none."""

    def on_function_instance(self, *, func, **_):
        if any(each.callable_path == "shapesight.core.options.takes" for each in func.decorators):
            func.docstring.value = inspect.getdoc(griffe.dynamic_import(func.path))
