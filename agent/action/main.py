"""Runs one mode, and turns however it ends into outputs, a summary and an exit code."""

from collections.abc import Callable, Mapping
from typing import TextIO

from agent.action import paths
from agent.action.inputs import Inputs, read_inputs
from agent.action.job import Job, open_job
from agent.action.modes import doctor, full, matrix, publish, route, solve, verify
from agent.action.outputs import Ending
from agent.action.runner import Runner
from agent.errors import BadSettings
from agent.journal.folder import ResultFolder
from agent.safety.redaction import Redactor
from agent.triggers.event import Declined
from agent.wiring.signals import cancel_on_signals

MODES: dict[str, Callable[[Job], Ending]] = {
    "full": full.run,
    "solve": solve.run,
    "publish": publish.run,
    "route": route.run,
    "doctor": doctor.run,
    "verify": verify.run,
    "plan": matrix.plan,
    "part": matrix.part,
    "combine": matrix.combine,
}


def main(step_environ: Mapping[str, str], stream: TextIO) -> int:
    inputs = read_inputs(step_environ)
    environ = inputs.environment(step_environ)
    redactor = Redactor.from_environ(environ)
    folder = ResultFolder(paths.result_path(inputs, environ), redactor)
    made = paths.first_missing(folder.path)
    with Runner(environ, stream, redactor) as runner:
        try:
            ending = _run(environ, inputs, runner, folder)
        finally:
            paths.hand_back(made, environ)
        result_folder = paths.for_later_steps(folder.path, inputs, environ)
        runner.set_outputs(ending.outputs.model_dump(mode="json") | {"result_folder": result_folder})
        runner.summarise(ending.summary)
        runner.announce("error" if ending.exit_code else "notice", ending.message)
    return ending.exit_code


def _run(environ: Mapping[str, str], inputs: Inputs, runner: Runner, folder: ResultFolder) -> Ending:
    try:
        mode = MODES.get(inputs.own.mode)
        if mode is None:
            raise BadSettings(f"There is no mode {inputs.own.mode!r}. The modes are {', '.join(MODES)}.")
        with cancel_on_signals(), open_job(environ, inputs, runner, folder) as job:
            try:
                return mode(job)
            except Declined as declined:
                job.decline(declined)
                raise
    except Exception as error:
        return Ending.of_error(runner.explain(error))
