"""`new` and `cache`."""

import re
import sys
from pathlib import Path
from string import Template

import click

from stochcheck.errors import StochcheckError


@click.command()
@click.argument("name")
@click.option("--package", is_flag=True, help="Write an installable plugin, in a folder of that name.")
def new(name: str, package: bool) -> None:
    """Write a working claim with a control, to start from."""
    name = name.removesuffix(".py")
    if not re.fullmatch(r"[A-Za-z]([\w-]*[A-Za-z0-9])?", name, re.ASCII):
        raise StochcheckError(f"a name starts with a letter, and has only letters, digits, - and _, unlike {name!r}")
    module = name.replace("-", "_")
    if module in (*sys.stdlib_module_names, "numpy", "scipy", "sympy", "stochcheck", "pytest"):
        raise StochcheckError(f"{module} would hide the Python module of that name. Choose another")
    target, source = Path(name if package else f"{module}.py"), Path(name, "src", module)
    if target.exists():
        raise StochcheckError(f"{target} already exists. Choose another name")
    plan = {target: "claim.py"}
    if package:
        plan = {target / "pyproject.toml": "pyproject.toml", source / "__init__.py": "", source / "rate.py": "claim.py"}
    try:
        for path, template in plan.items():
            text = (Path(__file__).parent / "templates" / f"{template}.txt").read_text("utf-8") if template else ""
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(Template(text).substitute(name=name, module=module), "utf-8")
    except OSError as error:
        raise StochcheckError(f"cannot write {target}: {error.strerror}") from None
    command = f"pip install -e ./{name} && stochcheck run '{name}/*'" if package else f"stochcheck run {target}"
    click.echo(f"Wrote {target}. Next: {command}")


@click.command()
@click.option("--clear", is_flag=True, help="Delete every kernel and finished verdict.")
def cache(clear: bool) -> None:
    """Show where the cache is and how large, or clear it."""
    from stochcheck import files

    try:
        files.trim_cache(0 if clear else files.CACHE_LIMIT)
    except OSError as error:
        raise StochcheckError(f"cannot change {files.cache_folder()}: {error.strerror}") from None
    sizes = [size for _, size in files.cache_entries()]
    click.echo(
        f"{files.cache_folder()}: {len(sizes):,} entries, {sum(sizes) / 2**20:.1f} of {files.CACHE_LIMIT // 2**20} MB"
    )
