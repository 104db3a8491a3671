"""Runs a module of CPython's own tests, from the folder data, and says what failed."""

import importlib
import sys
import unittest
from pathlib import Path

from baton import Agent, Outcome, Turn, reply

sys.path.insert(0, str(Path(__file__).parent / "data"))
agent = Agent(name="guest")


@agent.handle
def handle(turn: Turn) -> Outcome:
    module, loader = importlib.import_module(turn.message), unittest.defaultTestLoader
    if hasattr(module, "test_main") and hasattr(module, "all_tests"):  # decimal's, up to 3.11
        module.init(module.C)
        module.init(module.P)
        suite = unittest.TestSuite(map(loader.loadTestsFromTestCase, module.all_tests))
    else:
        suite = loader.loadTestsFromModule(module)
    result = unittest.TestResult()
    suite.run(result)
    failed = {test.id().split()[0]: text[-400:] for test, text in result.errors + result.failures}
    return reply("ran", data={"passed": result.testsRun - len(result.skipped) - len(failed), "failed": failed})
