"""A recipe from a CI job: all that the job does before its tests."""

import posixpath
import re
import shlex

from agent.ci.workflow.expressions import as_text
from agent.ci.workflow.naming import Read
from agent.ci.workflow.read import WorkflowStep
from agent.ci.workflow.resolve import resolve_step
from agent.setup.choosing import Choice
from agent.setup.from_files import pip_line
from agent.setup.literal import foreign_references, with_literals, written_in
from agent.setup.recipe import Recipe
from agent.setup.scripts import OWN_ENVIRONMENTS, calls_of_tests, fetching_steps, only_checks
from agent.testing.runners.registry import recognise, runners_of
from gates.commands.shell import splice

CHECKOUT = "actions/checkout"
# Darner picks the commit, and keeps no credentials in the checkout.
_CHECKOUT_INPUTS = ("submodules", "lfs", "fetch-depth", "fetch-tags")
# Actions that report, lint, or cut the job off from the model.
_NOT_SET_UP = re.compile(
    r"upload-|codecov|coveralls|lint|pre-commit|ruff-action|psf/black|cancel-|skip-duplicate|harden-runner|/darner@"
)
_NOT_FOR_TESTS = re.compile(r"COLOR|^CI$|^(?:PIP|UV|TOX|NOX|CIBW|NPM_CONFIG)_")


def recipe_from(choice: Choice, read: Read) -> Recipe:
    recipe = Recipe()
    _copy_job(choice, recipe)
    tests = choice.test_step
    for step in choice.job.steps:
        if step is tests:
            _copy_tests(choice, step, recipe, read)
            break
        if choice.runs(step) and not _NOT_SET_UP.search(step.uses or "") and not only_checks(step.run or ""):
            _copy_step(choice, step, step.raw, recipe)
    if tests is None:
        recipe.unknowns.append(f"Which step of {choice} runs the tests. Every step was copied: remove that one.")
    return recipe


def _copy_job(choice: Choice, recipe: Recipe) -> None:
    raw = written_in(dict(choice.job.raw) | {"env": dict(choice.job.env)}, choice.literals)
    for name, value in list(raw["env"].items()):
        if foreign_references(value) or re.search(r"\bsecrets\b|github\.token", str(value)):
            del raw["env"][name]
            recipe.unknowns.append(f"Whether set-up needs `{name}`. It was left out, because it is {value}.")
    for key in ("runs-on", "container", "services", "env"):
        if references := foreign_references(raw.get(key)):
            recipe.unknowns.append(f"The job's `{key}`, which depends on {references[0]}. Write it in yourself.")
        elif raw.get(key):
            recipe.job[key] = raw[key]
    if container := recipe.job.get("container"):
        recipe.settings["sandbox_image"] = container.get("image") if isinstance(container, dict) else container
        recipe.unknowns.append(
            "What set-up installs in the job's container. The sandbox has the image and the workspace, and no more."
        )
    _open_ports(recipe)


def _open_ports(recipe: Recipe) -> None:
    services = recipe.job.get("services")
    ports: dict[int, str] = {}
    for name, service in services.items() if isinstance(services, dict) else ():
        listed = service.get("ports") if isinstance(service, dict) else None
        pairs = [re.fullmatch(r"(?:(\d+):)?(\d+)(?:/tcp)?", as_text(port)) for port in listed or ()]
        if "container" in recipe.job:
            found = {int(pair[2]): f"{name}:{pair[2]}" for pair in pairs if pair}
        else:
            found = {int(pair[1]): "" for pair in pairs if pair and pair[1]}
        if not found:
            recipe.unknowns.append(
                f"The port of the service `{name}`. Give it a fixed one, and add it to `sandbox_ports`."
            )
        ports |= found
    if ports:
        recipe.settings["sandbox_ports"] = ports if "container" in recipe.job else list(ports)


def _copy_step(choice: Choice, step: WorkflowStep, raw: object, recipe: Recipe) -> None:
    copy = written_in(raw, choice.literals)
    label = step.name or step.uses or (step.run or "").strip().partition("\n")[0]
    copy.pop("if", None)
    if terms := choice.open_terms(step):
        copy = {"if": "${{ " + with_literals(" && ".join(terms), choice.literals) + " }}", **copy}
    if "run" in copy:
        inherited = {"working-directory": step.folder, "shell": step.shell}
        copy |= written_in({key: how for key, how in inherited.items() if how not in (None, ".")}, choice.literals)
    action = (step.uses or "").partition("@")[0]
    if action == CHECKOUT and "repository" not in step.inputs:
        if "path" in step.inputs:
            recipe.unknowns.append(
                f"Paths under `{step.inputs['path']}`: Darner needs the checkout at the top. Mend them."
            )
        kept = {key: value for key, value in (copy.get("with") or {}).items() if key in _CHECKOUT_INPUTS}
        copy = {"uses": step.uses, "with": kept}
    if action == CHECKOUT:
        copy["with"] = {**copy["with"], "persist-credentials": False}
    if isinstance(copy.get("with"), dict):
        copy["with"] = {key: value for key, value in copy["with"].items() if value != ""}
    if action.endswith("download-artifact"):
        recipe.unknowns.append(f"What `{label}` brings from another job. Add the steps that build it.")
    elif references := foreign_references(copy):
        recipe.unknowns.append(f"The step `{label}`, which depends on {references[0]}. It was left out: write it in.")
    else:
        if "timeout-minutes" in copy and str(copy["timeout-minutes"]).isdecimal():
            copy["timeout-minutes"] = int(copy["timeout-minutes"])
        recipe.steps.append({key: value for key, value in copy.items() if value != {}})


def _copy_tests(choice: Choice, step: WorkflowStep, recipe: Recipe, read: Read) -> None:
    resolved = resolve_step(choice.job, step, choice.leg, {"inputs": choice.inputs})
    script = resolved.run or ""
    call = calls_of_tests(script)[0]
    command = " ".join(call.words)
    folder = posixpath.normpath(posixpath.join(resolved.folder, call.folder))
    before = script[: script.rfind("\n", 0, call.start) + 1]
    if re.search(r"\b(?:install|sync|ci|build)\b", script[: call.start]):
        # Inside an `if` or a chain, what comes before the tests is no script by itself.
        whole = before if before and not re.search(r"\b(?:then|do)\b|\\$", before) else splice(script, [(call, "true")])
        _copy_step(choice, step, {**step.raw, "name": "Install", "run": whole}, recipe)
    earlier = "\n".join(str(each.get("run", "")) for each in recipe.steps)
    place = {} if folder == "." else {"working-directory": folder}
    recipe.steps += [fetch | place for fetch in fetching_steps(command, earlier) if not foreign_references(fetch)]

    env = {name: value for name, value in resolved.env.items() if not _NOT_FOR_TESTS.search(name)}
    if env := {name: value for name, value in env.items() if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)}:
        recipe.settings["sandbox_env"] = env
    if missing := ", ".join(resolved.unresolved_env):
        recipe.unknowns.append(f"Whether the tests need {missing}. If so, put harmless values in `sandbox_env`.")
    if "${{" not in f"{command}{folder}" and not folder.startswith(("/", "..")) and _recognised(command, folder, read):
        recipe.settings["test_command"] = command if folder == "." else f"cd {shlex.quote(folder)} && {command}"
    elif OWN_ENVIRONMENTS.search(command):
        if not re.search(r"\buv run\b", command):
            recipe.steps.append({"run": pip_line(read(posixpath.normpath(f"{folder}/pyproject.toml")) or b""), **place})
        recipe.unknowns.append(
            f"What the tests need: CI runs `{command}`, which installs it in environments of its own. The step "
            "before Darner's is a guess at that: check it."
        )
    else:
        recipe.unknowns.append(
            f"How to read the results of `{command}`. Darner will start the test runner that it finds by itself; if "
            "that is not enough, set `test_command`, with {junit} for the report's path."
        )


def _recognised(command: str, folder: str, read: Read) -> bool:
    """Whether Darner can read the command's results."""
    return runners_of(recognise(command, folder, read)[1])[0].name != "command"
