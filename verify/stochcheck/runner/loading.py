"""Importing users' files. Several folders may each have a `helper.py`, and each must get its own."""

import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

_set_aside: dict[Path, dict[str, ModuleType]] = {}  # for each root, its modules whose names another root is using


def load_file(file: Path) -> ModuleType:
    """Import a file as Python would from its own folder, or from the root of its package."""
    file, root = file.resolve(), _root_of(file)
    _set_aside.setdefault(root, {})
    prefer_folder_of(file)
    name = ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    top = name.split(".")[0]
    found = importlib.util.find_spec(top) if top.isidentifier() else None
    if found and found.origin and Path(found.origin).resolve() in (file, root / top / "__init__.py"):
        return importlib.import_module(name)
    # Its own name is taken, or is not a name at all.
    name = f"_stochcheck_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def prefer_folder_of(file: Path) -> None:
    """From now on, a name that several loaded folders have means this one's. Installed packages still come first."""
    root = _root_of(file)
    if root not in _set_aside:
        return
    place = min((k for k, entry in enumerate(sys.path) if Path(entry).resolve() in _set_aside), default=len(sys.path))
    if sys.path[place : place + 1] != [str(root)]:
        sys.path[place:] = [str(root), *(entry for entry in sys.path[place:] if entry != str(root))]
    for top in {path.stem for path in root.glob("*") if path.suffix in ("", ".py")} & sys.modules.keys():
        spec = getattr(sys.modules[top], "__spec__", None)
        places = [*(spec.submodule_search_locations or [spec.origin])] if spec else []
        owner = Path(places[0]).resolve().parent if places and places[0] else None
        is_namespace = bool(spec and spec.origin is None)  # its path follows sys.path, so it cannot say whose it is
        if owner in _set_aside and (owner != root or is_namespace):
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                module = sys.modules.pop(name)
                if not is_namespace:
                    _set_aside[owner][name] = module
    sys.modules.update(_set_aside[root])
    _set_aside[root].clear()


def _root_of(file: Path) -> Path:
    return next(parent for parent in file.resolve().parents if not (parent / "__init__.py").exists())
