"""Which calls of a model a script had yet to make when it was ended."""

import re
import runpy
from textwrap import dedent
from types import SimpleNamespace

import pytest
from driving import ROOT

START = """
import argparse, contextlib, functools
@contextlib.contextmanager
def no_grad():
    yield
args = argparse.Namespace(evaluates=False, amp=True, writer=None)
model = Model()
def loss(net, x):
    return net(x)
@no_grad()
def evaluate(net):
    for x in range(3):
        loss(net, x)
def save(net):
    print(net)
"""

# The lines with a question mark are to be doubted.
SCRIPTS = {
    "in the loop and after it": """
        evaluate(model)
        for step in range(1000):
            loss(model, step)
            if step % 500 == 499:
                evaluate(model)  # ?
                save(model)
        model(1)  # ?
        model.forward(2)  # ?
        functools.cache(model)(3)  # ?
    """,
    "already seen": """
        for step in range(1000):
            loss(model, step)
            if step % 4 == 0:
                evaluate(model)
    """,
    "in a function that has run": """
        def train(net, step):
            net(
                step,
            )
            if step == 500:
                evaluate(net=net)  # ?
        def validate(net):
            def run(x):
                net(x)
            run(1)
        def main():
            check = functools.partial(evaluate, model)
            def closure():
                model(1)
            for epoch in range(1000):
                train(model, epoch)
            check()  # ?
            closure()  # ?
            validate(model)  # ?
        main()
    """,
    "in methods": """
        class Trainer:
            def __init__(self):
                self.net = Model()
            @property
            def costly(self):
                raise SystemExit("a property was run")
            def again(self):
                self.again()
            def check(self):
                self.net(1)
            def fit(self):
                while True:
                    self.net(0)
                self.again()
                self.costly()
                self.check()  # ?
        trainer = Trainer()
        trainer.fit()
        library_trainer.evaluate()  # ?
    """,
    "behind settings": """
        for step in range(1000):
            if args.amp:
                model(1)
            else:
                model(2)
            is_due = step > 500
            if is_due:
                model(3)  # ?
            if args.evaluates and is_due:
                model(4)
            if args.writer or is_due:
                model(5)  # ?
            try:
                pass
            except KeyboardInterrupt:
                model(6)
    """,
}


class Ended(BaseException):
    pass


@pytest.mark.parametrize("name", SCRIPTS)
def test_only_calls_that_were_still_to_come_are_doubted(tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(ROOT)
    from recorder.core import request, unreached

    file, text = tmp_path / "train.py", START + dedent(SCRIPTS[name])
    file.write_text(text)
    monkeypatch.setitem(request.GIVEN, "library_files", f"^(?!{re.escape(str(file))}$)")
    reach = unreached.Reach(lambda each: isinstance(each, Model))
    found, calls = set(), iter(range(20, -1, -1))
    sink = SimpleNamespace(doubt=lambda kind, message, line: found.add(line.line))

    class Model:
        def __call__(self, x):
            reach.note_call()
            if not next(calls):
                reach.add_doubts(sink)
                raise Ended

    with pytest.raises(Ended):
        runpy.run_path(str(file), {"Model": Model})
    assert sorted(found) == [
        at for at, line in enumerate(text.split("\n"), 1) if line.endswith("# ?")
    ]
