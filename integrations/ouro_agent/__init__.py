"""ouro as a harness for verifiers (`ouro-agent`) and as an agent for Harbor (`ouro_agent.harbor:Ouro`)."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ouro_agent.verifiers import OuroHarness

__all__ = ["OuroHarness"]


def __getattr__(name: str) -> object:
    # verifiers looks for its harness here, and users of Harbor do not have verifiers.
    if name in __all__:
        return getattr(import_module("ouro_agent.verifiers"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
