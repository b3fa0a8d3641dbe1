"""RSpec, minitest and test-unit. One preloaded file reports and selects, so the command may be any wrapper."""

import posixpath
import re
import shlex

from agent.testing.runners.base import Folder, Runner, RunnerJob, target_pairs
from gates.commands.shell import Call, unquote
from gates.paths import is_test_file

_REPORTERS = ("darner_minitest.rb", "darner_rspec.rb", "darner_test_unit.rb")
_TEST_TASK = re.compile(r"default|(?:tests?|specs?|ci)(?:[:_].*)?")
_NAMES_TESTS = re.compile(r"(?:\b|-I|_)(?:test|spec)s?(?:\b|_)")
# A task that is called "test", by name or for want of one.
_DEFINES_TASK = re.compile(
    r"""(?:TestTask\.\w+|\btask)[( ]*[:"']?test(?![\w]|:\w)|TestTask\.\w+(?:\(\))? *(?:do|\{|$)""", re.M
)


class RubyRunner(Runner):
    ecosystem = "ruby"

    def setup(self, job: RunnerJob) -> list[str]:
        for reporter in _REPORTERS:
            job.install(reporter)
        tests = filter(is_test_file, job.copy.files.glob(posixpath.normpath(f"{job.folder}/**/*.rb")))
        targets = ", ".join(f"[{_literal(file)}, {_literal(name)}]" for file, name in target_pairs(job))
        files = ", ".join(f"{_literal(file)} => true" for file in tests)
        request = f"[{_literal(str(job.copy.path))}, {str(job.in_order).lower()}, [{targets}], {{{files}}}]"
        job.write("request.rb", request.encode(errors="replace"))
        return [f'export RUBYOPT="$RUBYOPT "{shlex.quote("-r" + job.install("darner.rb"))}']


class RSpec(RubyRunner):
    name = "rspec"
    program = "rspec|parallel_rspec"

    def detect(self, folder: Folder) -> str | None:
        specs = [path for path in folder.files if re.fullmatch(r"spec/.*_spec\.rb", path)]
        manifests = [path for path in folder.files if re.fullmatch(r"Gemfile|Rakefile|[^/]*\.gemspec", path)]
        mentions = (folder.text(path) for path in (*manifests, "spec/spec_helper.rb", *sorted(specs)[:5]))
        uses_rspec = ".rspec" in folder.files or any("rspec" in text.lower() for text in mentions)
        return _bundled("rspec", folder) if specs and uses_rspec else None

    def find(self, call: Call) -> int | None:
        start = call.after("rake")
        return start if start is not None and "spec" in call.words[start:] else super().find(call)


class Minitest(RubyRunner):
    """Also stands for test-unit, and for whichever framework a rake task starts."""

    name = "minitest"
    program = "minitest|testrb"

    def detect(self, folder: Folder) -> str | None:
        tests = [path for path in folder.files if re.fullmatch(r"(?:test|spec)/.*\.rb", path) and is_test_file(path)]
        if not tests:
            return None
        if "bin/rails" in folder.files:
            return "bin/rails test"
        if _DEFINES_TASK.search(folder.text("Rakefile")):
            return _bundled("rake test", folder)
        top = "test" if any(path.startswith("test/") for path in tests) else "spec"
        pattern = f"{top}/**/{{test_*,spec_*,*_test,*_spec}}.rb"
        script = f'Dir["{pattern}"].sort.each {{ |file| require "./#{{file}}" }}'
        return _bundled(f"ruby -Ilib -I{top} -e '{script}'", folder)

    def find(self, call: Call) -> int | None:
        if (start := call.after("rake|rails")) is not None:
            tasks = [word for word in map(unquote, call.words[start:]) if not word.startswith("-") and "=" not in word]
            is_bare_rake = not tasks and call.after("rake") is not None
            return start if is_bare_rake or any(map(_TEST_TASK.fullmatch, tasks)) else None
        if (start := call.after("ruby")) is not None:
            return start if _NAMES_TESTS.search(" ".join(call.words[start:])) else None
        return super().find(call)


def _bundled(command: str, folder: Folder) -> str:
    return f"bundle exec {command}" if "Gemfile" in folder.files else command


def _literal(text: str) -> str:
    """A Ruby string that interpolates nothing."""
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"
