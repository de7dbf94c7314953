"""Finding and loading plugins. A plugin is a Python module, and is registered whole or not at all."""

import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial, wraps
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import ParamSpec, Self, TypeVar

from netwright.support.collector import collecting_rarely
from netwright.support.errors import NetwrightError, memory_errors
from netwright.support.inputs import read_bytes
from netwright.support.locks import Lock, delaying_forks
from netwright.support.registry import ABSENT, ENTRIES, LOADING, Entry, is_ours, package_of

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

GROUP = "netwright.plugins"
"""Of the entry points that name plugins."""
CHOICE = "NETWRIGHT_PLUGINS"
"""The variable that lists the installed plugins to load, with commas, or is `none`. By default all are loaded."""


@dataclass(eq=False)
class Plugin:
    """A plugin that was found or loaded. In a `with` statement, it is unloaded at the end."""

    name: str
    """That of its entry point, or its path."""
    origin: str
    """Its distribution and version, or "file"."""
    module: ModuleType | None = None
    """None unless it is loaded."""
    error: NetwrightError | None = None
    """Why it could not be loaded."""
    _additions: list[Entry] = field(default_factory=list, repr=False)

    @property
    def additions(self) -> list[str]:
        """What it has registered, in words."""
        return [str(each) for each in self._additions if each in ENTRIES]

    def unload(self) -> None:
        """Take back all that it has registered."""
        for each in self._additions:
            if each in ENTRIES:
                each.registry.remove(each)
            # Importing the module again must register it again.
            sys.modules.pop(each.module, None)
        if self.module:
            sys.modules.pop(self.module.__name__, None)
        self.module, self._additions = None, []
        if self in _FILES:
            _FILES.remove(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.unload()


_INSTALLED: dict[Plugin, str] = {}
"""Each with the name of its module."""
_FILES: list[Plugin] = []
_LOCK = Lock()


def entry_point(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a function that users call: the installed plugins are there, a fork waits, and no memory is an error."""

    @wraps(function)
    def entered(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        with delaying_forks(), memory_errors(), collecting_rarely():
            load_installed()
            return function(*arguments, **keywords)

    return entered


def plugins() -> list[Plugin]:
    """The installed plugins, whether loaded, broken or switched off, and then the files that are loaded."""
    load_installed()
    return [*_INSTALLED, *_FILES]


def load_plugin(path: str | os.PathLike[str]) -> Plugin:
    """Run a Python file as a plugin, as `--load` does. Loading it again replaces it. A broken one is an error."""
    file = Path(path).resolve()
    source, name = read_bytes(Path(path)), f"<{file}>"  # The name shadows no real module.

    def run() -> ModuleType:
        module = sys.modules[name] = ModuleType(name)  # Dataclasses look their module up.
        module.__file__ = str(file)
        try:
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        return module

    with _LOCK:
        for earlier in plugins():
            if earlier.module and earlier.module.__name__ == name:
                earlier.unload()
            elif earlier.module and Path(getattr(earlier.module, "__file__", None) or "").resolve() == file:
                return Plugin(os.fspath(path), "file", earlier.module)  # It is installed too.
        _load(plugin := Plugin(os.fspath(path), "file"), name, run)
        if plugin.error:
            place = (plugin.error.where or plugin.name).replace(str(file), plugin.name)
            message = f"cannot load the plugin {plugin.name}: {plugin.error.message}"
            raise NetwrightError(message, place) from plugin.error.__cause__
        _FILES.append(plugin)
        return plugin


def load_installed() -> None:
    """Load those that have not been tried yet, and warn of the broken ones."""
    with _LOCK:
        waiting = _chosen()
        # A plugin that uses Netwright while it is imported comes here too.
        while waiting and not LOADING:
            plugin = waiting[0]
            _load(plugin, _INSTALLED[plugin], partial(_import, _INSTALLED[plugin]))
            del waiting[0]
            if plugin.error:
                ABSENT.append(f"{plugin.name!r} is broken")
                _warn(f"the plugin {plugin.name!r} of {plugin.origin} is not loaded: {plugin.error}")


def _warn(text: str) -> None:
    import logging  # It would add a hundredth to the start of every command.

    logging.getLogger("netwright").warning("warning: %s", text)


def _import(name: str) -> ModuleType:
    if ":" in name:
        raise NetwrightError(f"the entry point must name a module, not {name!r}")
    return import_module(name)


@cache
def _chosen() -> list[Plugin]:
    if not _may_have_plugins():
        return []
    from importlib.metadata import distributions

    found: dict[str, list[tuple[str, str, str]]] = {}
    for package in distributions():
        try:
            if entries := package.entry_points.select(group=GROUP):
                origin = f"{package.name} {package.version}"
                # The path may lead to a distribution twice.
                found.setdefault(package.name, [(entry.name, origin, entry.value) for entry in entries])
        except Exception as error:
            _warn(f"the entry points of {package.name} cannot be read: {error}")
    for name, origin, module in sorted(entry for entries in found.values() for entry in entries):
        _INSTALLED[Plugin(name, origin)] = module
    wanted = os.environ.get(CHOICE, "").replace(",", " ").split()
    for name in sorted(set(wanted) - {"none", *(plugin.name for plugin in _INSTALLED)}):
        _warn(f"{CHOICE} names the plugin {name!r}, which is not installed")
    ABSENT.extend(f"{each.name!r} is switched off" for each in _INSTALLED if wanted and each.name not in wanted)
    return [plugin for plugin in _INSTALLED if not wanted or plugin.name in wanted]


def _may_have_plugins() -> bool:
    """A quick look, because asking `importlib.metadata` would add a twentieth to the start of every command."""
    if any(finder is not PathFinder and hasattr(finder, "find_distributions") for finder in sys.meta_path):
        return True
    return any(map(_mentions_group, sys.path))


def _mentions_group(folder: str) -> bool:
    try:
        names = os.listdir(folder or ".")
    except OSError:
        return os.path.isfile(folder)  # An archive.
    files = (Path(folder, name, "entry_points.txt") for name in names if name.lower().endswith("-info"))
    return any(os.access(file, os.R_OK) and GROUP.encode() in file.read_bytes() for file in files)


def _load(plugin: Plugin, name: str, run: Callable[[], ModuleType]) -> None:
    from netwright.compiler.adoption import adopt_definitions  # A compiled folder runs without xDSL.

    LOADING.append(before := set(ENTRIES))
    is_whole = False
    try:
        plugin.module = run()
        adopt_definitions(plugin.module)
        is_whole = True
    except (Exception, SystemExit) as error:
        plugin.error = _described(error, package_of(name))
    finally:
        LOADING.pop()
        # The user may have imported it already, and it may import another plugin, which stays that plugin.
        claimed = {each for other in (*_INSTALLED, *_FILES) for each in other._additions}
        packages = {package_of(module) for module in _INSTALLED.values()}
        plugin._additions = [
            each
            for each in ENTRIES
            if each not in claimed
            and not is_ours(each.module)
            and (package_of(each.module) == package_of(name) or not (each in before or _is_in(packages, each.module)))
        ]
        if not is_whole:
            plugin.unload()


def _is_in(packages: set[str], module: str) -> bool:
    """A module whose import failed is in none."""
    return package_of(module) in packages and module in sys.modules


def _described(error: BaseException, package: str) -> NetwrightError:
    """At the last line of the plugin's own that led to it."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in frames
        if package_of(frame.f_globals.get("__name__", "")) == package
    ]
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.filename:
        message = f"{type(error).__name__}: {error.msg}"
        places.append(f"{error.filename}:{error.lineno}")
    elif isinstance(error, SystemExit):
        message = f"it calls sys.exit({'' if error.code is None else repr(error.code)})"
    elif isinstance(error, NetwrightError):
        message = str(error)
    described = NetwrightError(message, places[-1] if places else None)
    described.__cause__ = error
    return described
