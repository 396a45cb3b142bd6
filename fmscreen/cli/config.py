"""A TOML file that holds a whole run. Its keys are the long options; flags override them."""

import os
from typing import Any

import click

from fmscreen._base.errors import InputError, suggest


def load_config(ctx: click.Context, _: click.Parameter, path: str | None) -> str | None:
    """Make the file's values the command's defaults."""
    if path is None or ctx.resilient_parsing:
        return path
    options = {key_of(one): one for one in ctx.command.params if one.name != "config"}
    defaults: dict[str, Any] = {}
    for written, value in _read(path).items():
        key = written.strip().lower().replace("_", "-")
        if key not in options:
            raise InputError(f"{path} has the unknown key {written!r}. {suggest(key, options)}")
        option = options[key]
        if option.name in defaults:
            raise InputError(f"{path} gives {key!r} twice.")
        if isinstance(value, list) and not option.multiple:
            raise InputError(f"In {path}, {key!r} takes one value, not a list.")
        items = value if isinstance(value, list) else [value]
        # As text, each value meets the same checks as on the command line.
        texts = [_grid(x, path) if key == "map" else _text(x, key, path) for x in items]
        texts = [_locate(key, text, os.path.dirname(path)) for text in texts]
        defaults[str(option.name)] = texts if option.multiple else texts[0]
        try:
            option.type_cast_value(ctx, defaults[str(option.name)])
        except click.BadParameter as error:
            raise InputError(f"In {path}, {key!r} is wrong: {error.message}") from None
    ctx.default_map = defaults
    return path


def key_of(option: click.Parameter) -> str:
    return max(option.opts, key=len).removeprefix("--")


def _read(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except OSError as error:
        raise InputError(f"Cannot read {path!r}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def _text(value: object, key: str, path: str) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"In {path}, {key!r} takes text, a number, true or false.")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _grid(item: object, path: str) -> str:
    """A spec as it is, or a table such as {name = "zz", reps = [1, 2]} as a grid."""
    from fmscreen._base.specs import format_spec, format_value

    if not isinstance(item, dict):
        return _text(item, "map", path)
    if "name" not in item:
        raise InputError(f'In {path}, each [[map]] needs a name, such as name = "zz".')
    choices = {
        key: "|".join(map(format_value, value if isinstance(value, list) else [value]))
        for key, value in item.items()
    }
    return format_spec(choices.pop("name"), choices)


def _locate(key: str, text: str, folder: str) -> str:
    """A relative path starts from the file's own folder."""
    from fmscreen.run.candidates import is_file

    if key in ("data", "test", "output", "report", "resume", "plugin"):
        is_path = text != "-" and not text.startswith("sklearn:")
    else:
        is_path = key in ("map", "device") and is_file(text)
    return os.path.join(folder, os.path.expanduser(text)) if is_path else text
