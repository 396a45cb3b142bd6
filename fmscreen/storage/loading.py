"""`fmscreen.load`: a ranking or an estimator, from JSON or from a pickle."""

import os
from pathlib import Path
from typing import Any

from fmscreen._base.errors import FmscreenError
from fmscreen._base.files import read_whole
from fmscreen._base.plain import Json
from fmscreen._base.public import public
from fmscreen.host.host import Host, Plugins, host_for
from fmscreen.results.ranking import Ranking, parse_json


@public()
def load(
    path: str | os.PathLike[str] | Json, *, plugins: Plugins = (), host: Host | None = None
) -> Any:
    """The ranking or the estimator that any release stored, or the dict from its `to_dict`.

    JSON never makes code run: pass `plugins` if its map is a plugin's. Any file that is not JSON,
    and is not named .json, is taken for a pickle, which runs code. Open only ones that you trust.
    """
    if isinstance(path, dict):
        return _from_dict(path, host_for(plugins, host))
    content = read_whole(path)
    start = content[:200].lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")  # past a byte-order mark
    if start.startswith(b"{") or Path(path).suffix.lower() == ".json":
        return _from_dict(parse_json(content), host_for(plugins, host))
    from fmscreen.storage import pickles

    return pickles.load(content, os.fspath(path))


def _from_dict(saved: Json, host: Host) -> object:
    if not (isinstance(saved, dict) and "estimator" in saved):
        return Ranking.from_dict(saved)
    from fmscreen import estimators
    from fmscreen.estimators.form import damaged
    from fmscreen.estimators.saving import opened_form

    form = opened_form(saved)
    if form.estimator not in estimators.__all__:
        raise damaged(f"there is no estimator {form.estimator!r}")
    try:
        return getattr(estimators, form.estimator).from_form(form, host)
    except FmscreenError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise damaged(error) from None
