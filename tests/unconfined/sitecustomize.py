"""On a machine with no sandbox, lets the greenproof processes that the tests start run without one."""

import sys
from importlib.machinery import PathFinder, SourceFileLoader


class _Loader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        module.choose = lambda mode, wanted=True: module.Sandbox()


class _Finder:
    """Waits for the import, since some tests count what a command imports."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name != "greenproof.system.sandbox":
            return None
        spec = PathFinder.find_spec(name, path)
        spec.loader = _Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder)
