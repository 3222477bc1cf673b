"""Pickles for workers, which may be on another system and lack the user's modules."""

import hashlib
import io
import pickle
import sys
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from bridge.errors import BridgeError
from bridge.lab.origins import is_users


def dumps(value: object) -> bytes:
    """A pickle that holds the user's classes whole. Each loading makes them anew."""
    return _Pickler.dumps(value)


def fingerprint(value: object) -> str:
    """A digest that changes with a class's code and values, but not with where it was typed."""
    return hashlib.sha256(_PlacelessPickler.dumps(value)).hexdigest()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    _registered: list[ModuleType]

    @classmethod
    def dumps(cls, value: object) -> bytes:
        pickler = cls(file := io.BytesIO())
        pickler._registered = []
        try:
            pickler.dump(value)
        except (pickle.PicklingError, TypeError) as error:
            raise BridgeError(
                f"A class or parameter cannot be copied for each run ({error}); make such an "
                "object in __init__, or put the class in a file and name it as file.py:Class."
            ) from error
        finally:
            for module in pickler._registered:
                cloudpickle.unregister_pickle_by_value(module)
        return file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, PurePath):
            return Path, (value.as_posix(),)  # a WindowsPath cannot be made on Linux
        if isinstance(value, ModuleType):
            self._send_whole(value.__name__)
        elif isinstance(value, type | FunctionType):
            self._send_whole(value.__module__)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:
            # With its tracking id, cloudpickle would hand back the class that it made before.
            make, (*description, _tracking_id, extra), *state = reduced
            return make, (*description, None, extra), *state
        return reduced

    def _send_whole(self, name: str) -> None:
        module = sys.modules.get(name)
        if (
            module
            and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
            and is_users(Path(getattr(module, "__file__", None) or ""))
        ):
            cloudpickle.register_pickle_by_value(module)
            self._registered.append(module)


class _PlacelessPickler(_Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            placeless = value.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
            return self.dispatch_table[CodeType](placeless)
        return super().reducer_override(value)
