"""Telling a Dask collection and handing it over, without loading Dask for anyone who has none."""

from types import ModuleType

from hornbeam.errors import import_extra


def is_dask(value: object) -> bool:
    return hasattr(type(value), "__dask_graph__")


def on_dask(module: str) -> ModuleType:
    """One of `hornbeam.fit.on_dask`'s modules, or a message that names what to install."""
    import_extra("distributed", "dask")
    return import_extra(f"hornbeam.fit.on_dask.{module}", "dask")
