"""Runs one mode, and turns however it ends into outputs, a summary and an exit code."""

from collections.abc import Callable, Mapping
from typing import TextIO

from agent.action import checks, flow, matrix, paths
from agent.action.inputs import Inputs, read_inputs
from agent.action.job import ActionJob, open_job
from agent.action.runner import ActionsRunner, StepResult
from agent.errors import BadSettings
from agent.journal.folder import ResultFolder
from agent.safety.redaction import Redactor
from agent.triggers.event import Declined
from agent.wiring.signals import cancel_on_signals

MODES: dict[str, Callable[[ActionJob], StepResult]] = {
    "full": flow.full_mode,
    "solve": flow.solve_mode,
    "publish": flow.publish_mode,
    "route": flow.route_mode,
    "doctor": checks.doctor_mode,
    "verify": checks.verify_mode,
    "plan": matrix.plan_mode,
    "part": matrix.part_mode,
    "combine": matrix.combine_mode,
}


def main(step_environ: Mapping[str, str], stream: TextIO) -> int:
    inputs = read_inputs(step_environ)
    environ = inputs.environment(step_environ)
    redactor = Redactor.from_environ(environ)
    folder = ResultFolder(paths.result_path(inputs, environ), redactor)
    made = paths.first_missing(folder.path)
    with ActionsRunner(environ, stream, redactor) as runner:
        try:
            step = _run(environ, inputs, runner, folder)
        finally:
            paths.hand_back(made, environ)
        result_folder = paths.for_later_steps(folder.path, inputs, environ)
        runner.set_outputs(step.outputs.model_dump(mode="json") | {"result_folder": result_folder})
        runner.summarise(step.summary)
        runner.announce("error" if step.exit_code else "notice", step.message)
    return step.exit_code


def _run(environ: Mapping[str, str], inputs: Inputs, runner: ActionsRunner, folder: ResultFolder) -> StepResult:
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
        return StepResult.of_error(runner.explain(error))
