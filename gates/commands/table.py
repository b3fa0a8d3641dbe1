"""The table of programs: for each ecosystem, which command has which purpose.

A row has a purpose, commands, and perhaps a pattern that the arguments must hold. Commands are separated by commas. A
command is a program with its subcommands, and `|` separates alternatives. The first row that fits a call decides.
"""

from gates.commands.purpose import Purpose

Row = tuple[Purpose, str] | tuple[Purpose, str, str]

TEST, CHECK, BUILD, INSTALL = Purpose.TEST, Purpose.CHECK, Purpose.BUILD, Purpose.INSTALL
FIX, PUBLISH, OTHER = Purpose.FIX, Purpose.PUBLISH, Purpose.OTHER

_FIXING = r"--(?:fix|write|apply|apply-unsafe|autocorrect|auto-correct|autocorrect-all)(?:=true)?"
_CHECKING = r"--(?:check|check-only|diff|list-different|dry-run|verify-no-changes|test)"

_PYTHON: tuple[Row, ...] = (
    (INSTALL, "tox, nox", r"--notest|--install-only"),
    (OTHER, "tox list|l|config|c|devenv|d|exec|e"),
    (OTHER, "tox, nox", r"-l|-a|-av|--list\S*|--showconfig"),
    (TEST, "pytest, unittest, nose2, nosetests, nose, doctest, trial, ward, behave, green, virtue"),
    (TEST, "stestr|testr run"),
    (TEST, "manage.py|django-admin|django|setup.py|hatch|rye test, runtests.py, run_tests.py"),
    (FIX, "ruff check", _FIXING),
    (CHECK, "ruff format, black, isort, yapf, autopep8, autoflake, docformatter, hatch fmt", rf"{_CHECKING}|-c|-d"),
    (FIX, "ruff format, black, isort, yapf, autopep8, autoflake, docformatter, hatch fmt, pyupgrade"),
    (CHECK, "ruff check, ruff, flake8, pylint, pyflakes, pycodestyle, pydocstyle, bandit, vulture, interrogate"),
    (CHECK, "mypy, dmypy, pyright, basedpyright, pyre, pytype, ty check, pyrefly check, stubtest, mypy.stubtest"),
    (CHECK, "lint-imports, deptry, slotscheck, check-manifest, validate-pyproject, doc8, sphinx-lint, twine check"),
    (CHECK, "poetry|manage.py|setup.py check"),
    (CHECK, "uv|poetry|pdm lock, manage.py makemigrations, cog, cogapp", r"--check|--locked"),
    (INSTALL, "pip install|download|uninstall, pip-sync, pip-compile"),
    (INSTALL, "pipx install|inject, ensurepip, venv, virtualenv"),
    (INSTALL, "uv sync|add|lock|venv, uv pip install|sync|compile|uninstall, uv tool|python install, flit install"),
    (INSTALL, "poetry|pdm|pipenv|rye|pixi install|sync|add|lock|update, poetry self|env, hatch env create"),
    (INSTALL, "conda|mamba|micromamba install|create|update|env, setup.py install|develop"),
    (BUILD, "setup.py build|build_ext, maturin develop|build, cythonize, pybabel compile"),
    (PUBLISH, "twine upload, uv|poetry|pdm|hatch|flit|rye|maturin publish, mkdocs gh-deploy, setup.py upload"),
    (OTHER, "coverage report|xml|html|json|lcov|combine|erase, diff-cover, pip, uv pip|cache|tree|export, pip-audit"),
    # Making a wheel or the docs is not something that tests need.
    (OTHER, "pyproject-build, uv|poetry|pdm|hatch|flit build, setup.py sdist|bdist_wheel, poetry config|show"),
    (OTHER, "sphinx-build, sphinx, sphinx-autobuild, mkdocs, towncrier"),
)
_JAVASCRIPT: tuple[Row, ...] = (
    (TEST, "node, tsx", r"--test"),
    (OTHER, "vitest bench|list, ng serve, vite dev|serve|preview, next dev|start"),
    (TEST, "jest, vitest run, vitest, mocha, ava, tap, tape, uvu, jasmine, qunit, lab, borp, karma start, karma, wtr"),
    (TEST, "web-test-runner, testem, wdio, nightwatch, cucumber-js, cypress run, ts-mocha, electron-mocha, bnt"),
    (TEST, "react-scripts|craco|bun|deno|playwright|ng|ember|vp|hardhat test, vue-cli-service test:unit"),
    (FIX, "eslint, oxlint, xo, standard, ts-standard, stylelint, prettier, biome check|lint|format", _FIXING),
    (FIX, "prettier", r"-w"),
    (CHECK, "tsc, tsgo, vue-tsc", r"--noEmit|--noemit"),
    (CHECK, "deno fmt, oxfmt", _CHECKING),
    (FIX, "deno fmt, dprint fmt, oxfmt"),
    (CHECK, "eslint, oxlint, xo, standard, semistandard"),
    (CHECK, "ts-standard, neostandard, tslint, jshint, stylelint, prettier"),
    (CHECK, "biome check|ci|lint|format, dprint check, deno lint|check"),
    (CHECK, "next|ng lint, flow, svelte-check, manypkg check, gts lint|check"),
    (CHECK, "tsd, tstyche, dtslint, attw, publint, knip, depcheck, size-limit, eclint, lockfile-lint, sherif"),
    (BUILD, "tsc, tsgo, vue-tsc, rollup, webpack, esbuild, tsup, tsdown, tshy, unbuild, babel, swc, microbundle, ncc"),
    (BUILD, "rolldown, bunchee, pkgroll, browserify, terser, uglifyjs, node-gyp, prisma generate"),
    (BUILD, "vite|next|nuxt|ng|parcel|bun|react-scripts|preconstruct|astro build, preconstruct dev"),
    (INSTALL, "npm|pnpm|yarn|bun install|ci|i|add|update|up|upgrade|rebuild|fetch|dedupe|clean-install|link"),
    (INSTALL, "deno install|cache, playwright|cypress install|install-deps, lerna bootstrap, yarn set"),
    (INSTALL, "corepack enable|prepare|install|use, ni, nci"),
    (PUBLISH, "npm|pnpm|yarn|bun|lerna|changeset|jsr|deno|vsce|pkg-pr-new publish, yarn npm publish, np, release-it"),
    (PUBLISH, "semantic-release, gh-pages, vercel, netlify|wrangler|firebase deploy, clean-publish"),
    (OTHER, "nyc|c8 report|check-coverage|merge, npm|pnpm|yarn config|audit|pack|ls|list|cache|store|info|why|view"),
    (OTHER, "rimraf, del-cli, del, shx, mkdirp, cpy, husky, typedoc, jsdoc, nodemon, lint-staged, patch-package"),
    (OTHER, "tap-spec, tap-min, tap-dot, tap-arc, tap-mocha-reporter, faucet, snazzy"),
)
_GO: tuple[Row, ...] = (
    (TEST, "go test, gotestsum, ginkgo, gotest, richgo test"),
    (FIX, "gofmt, goimports, gofumpt, golines", r"-[a-z]?w"),
    (FIX, "golangci-lint run", _FIXING),
    (CHECK, "go mod tidy, golangci-lint fmt", r"--?diff"),
    (FIX, "go fmt|fix, go mod tidy, golangci-lint fmt"),
    (CHECK, "go vet, go mod verify, gofmt, goimports, gofumpt, golangci-lint run, golangci-lint, staticcheck, golint"),
    (CHECK, "revive, errcheck, gosec, ineffassign, misspell"),
    (BUILD, "go build|generate"),
    (INSTALL, "go get|install, go mod download|vendor"),
    (PUBLISH, "goreleaser, goveralls"),
    (OTHER, "go env|version|list|clean|doc, go tool cover, govulncheck"),
)
_RUST: tuple[Row, ...] = (
    (BUILD, "cargo test, cargo nextest run", r"--no-run"),
    (OTHER, "cargo llvm-cov report|clean|show-env"),
    (TEST, "cargo test|t|tarpaulin|llvm-cov, cargo nextest run|r, cargo miri|hack|insta|careful test, wasm-pack test"),
    (CHECK, "cargo fmt, rustfmt", _CHECKING),
    (FIX, "cargo clippy", _FIXING),
    (FIX, "cargo fmt|fix, rustfmt"),
    (CHECK, "cargo clippy|check|machete|udeps, cargo hack check|clippy"),
    (BUILD, "cargo build|b, cargo hack build, rustc, wasm-pack build"),
    (INSTALL, "cargo fetch|install|binstall|update|add|generate-lockfile|vendor, cargo miri setup"),
    (INSTALL, "rustup install|update|toolchain|component|target|default|override|set"),
    (PUBLISH, "cargo publish|release"),
    (OTHER, "cargo doc|docs-rs|clean|bench|tree|metadata|package|audit|deny|outdated|semver-checks|fuzz, rustup show"),
)
_JVM: tuple[Row, ...] = (
    (PUBLISH, "mvn", r"deploy|release:\S+|\S*coveralls:\S+|\S*sonar:\S+"),
    (PUBLISH, "gradle, sbt", r"\S*publish(?!ToMavenLocal|Local)\w*|\S*upload\w*"),
    (BUILD, "mvn, gradle", r"-DskipTests(?:=true)?|-Dmaven\.test\.skip(?:=true)?|(?:-x|--exclude-task) test"),
    (TEST, "mvn", r"test|verify|install|package|integration-test|surefire:test"),
    (TEST, "gradle", r"(?:\S*:)?(?:test\w*(?<!Classes)|\w+Tests?|check|build)"),
    (TEST, "sbt, ant, lein, mill", r"\S*test"),
    (FIX, "mvn, gradle", r"\S*(?:spotless:?[aA]pply|ktlintFormat|:format)"),
    (CHECK, "mvn, gradle, sbt", r"\S*(?:[cC]heck|[lL]int|detekt|pmd|spotbugs)\S*"),
    (INSTALL, "mvn, gradle", r"dependency:\S+|dependencies"),
    (BUILD, "mvn, gradle, sbt, ant", r"\S*(?:compile\w*|assemble\w*|[cC]lasses|jar)"),
    (CHECK, "ktlint, detekt, checkstyle"),
    (BUILD, "javac, kotlinc"),
)
_RUBY: tuple[Row, ...] = (
    (TEST, "rspec, minitest, cucumber, testrb, parallel_rspec, parallel_test, sus, rails test"),
    (FIX, "rubocop, standardrb", rf"{_FIXING}|-[aA]"),
    (CHECK, "rubocop, standardrb, reek, brakeman, steep check, srb tc, erb_lint"),
    (INSTALL, "bundle install|update|add|lock|config, gem install|update, appraisal install"),
    (PUBLISH, "gem push"),
    (OTHER, "gem build|list|env, yard, rdoc"),
)
_PHP: tuple[Row, ...] = (
    (TEST, "phpunit, simple-phpunit, pest, paratest, behat, phpspec run, codecept run, artisan test, tester"),
    (CHECK, "php-cs-fixer, pint, rector", _CHECKING),
    (CHECK, "php-cs-fixer check, phpcs, phpstan, psalm, phan, phpmd, parallel-lint, composer validate"),
    (FIX, "php-cs-fixer, pint, rector, phpcbf"),
    (INSTALL, "composer install|i|update|u|require|remove|global|config"),
    (BUILD, "composer dump-autoload"),
    (PUBLISH, "php-coveralls"),
    (OTHER, "composer show|audit|outdated"),
)
_C: tuple[Row, ...] = (
    (TEST, "ctest, meson|ninja|bazel|bazelisk test"),
    (TEST, "cmake", r"(?:--target|-t) (?:test|check)"),
    (FIX, "clang-format", r"-i"),
    (CHECK, "clang-format, clang-tidy, run-clang-tidy, cppcheck, cpplint"),
    (INSTALL, "conan|vcpkg install"),
    (BUILD, "cmake, meson, ninja, configure, autoreconf, autoconf, automake, autogen.sh, bazel|bazelisk build"),
    (BUILD, "cc, gcc, g++, c++, cxx, clang, clang++, ar"),
    (OTHER, "lcov, gcov, gcovr, genhtml, doxygen, ldconfig"),
)
_DOTNET: tuple[Row, ...] = (
    (TEST, "dotnet test|vstest"),
    (CHECK, "dotnet format|csharpier", _CHECKING),
    (FIX, "dotnet format|csharpier"),
    (BUILD, "dotnet build|msbuild|publish, msbuild"),
    (INSTALL, "dotnet|nuget restore, dotnet tool|workload|add"),
    (PUBLISH, "dotnet nuget push, nuget push"),
    (OTHER, "dotnet pack|clean"),
)
_ANY: tuple[Row, ...] = (
    (TEST, "bats, prove, shellspec, busted, mix|swift|dart|flutter|stack|cabal test, zig build test"),
    (INSTALL, "pre-commit install|install-hooks|autoupdate, mix deps.get, dart|flutter pub"),
    (FIX, "shfmt, codespell, typos", r"-w|--write(?:-changes)?"),
    (CHECK, "pre-commit|prek run, pre-commit, shellcheck, shfmt, codespell"),
    (CHECK, "typos, cspell, yamllint, actionlint, zizmor"),
    (CHECK, "markdownlint, markdownlint-cli2, hadolint, editorconfig-checker, buf lint, reuse lint"),
    (CHECK, "git diff|diff-index|diff-files", r"--exit-code|--quiet|--check"),
    (BUILD, "protoc, buf generate, mix compile, swift|zig build"),
    (PUBLISH, "git|docker|helm push, codecov, codecovcli, coveralls, cc-test-reporter, sonar-scanner, gh release"),
    (PUBLISH, "aws, gcloud, az, kubectl, scp, ssh, docker login"),
    (INSTALL, "apt, apt-get, add-apt-repository, apk, yum, dnf"),
    (INSTALL, "pacman, brew, choco, snap, curl, wget, mise|asdf install"),
    (INSTALL, "git clone|fetch|pull|submodule|lfs, docker pull"),
    (OTHER, "echo, printf, cat, ls, pwd, true, false, :, exit, return, set, unset, export, local, declare, readonly"),
    (OTHER, "test, [, [[, which, type, command, env, printenv, rm, rmdir, mkdir, cp, mv, ln, touch, chmod, chown, tee"),
    (OTHER, "grep, egrep, sed, awk, cut, tr, sort, uniq, wc, head, tail, find, diff, cmp, jq, tar, zip, unzip, gzip"),
    (OTHER, "sleep, wait, kill, trap, shift, read, date, uname, nproc, dirname, basename, realpath, readlink, mktemp"),
    (OTHER, "git, gh, ulimit, umask, shopt, hash, open, source, ., break, continue, tput, whoami, id, df, du"),
)

TABLE: dict[str, tuple[Row, ...]] = {
    "python": _PYTHON,
    "javascript": _JAVASCRIPT,
    "go": _GO,
    "rust": _RUST,
    "jvm": _JVM,
    "ruby": _RUBY,
    "php": _PHP,
    "c": _C,
    "dotnet": _DOTNET,
    "": _ANY,
}

# Programs that run a task by its name, each with its ecosystem.
TASK_RUNNERS = {
    name: ecosystem
    for ecosystem, names in {
        "python": "tox nox hatch pdm poe poetry pipenv pixi rye invoke inv",
        "javascript": "npm pnpm yarn bun deno turbo lerna nx gulp grunt run-s run-p npm-run-all npm-run-all2",
        "ruby": "rake",
        "php": "composer",
        "": "make just task mage mise",
    }.items()
    for name in names.split()
}

# Options that may come before a subcommand or a task's name, and take the next word as their value.
VALUED_OPTIONS = {
    name: frozenset(options.split())
    for names, options in {
        "npm": "--prefix -C --workspace -w --loglevel --registry --script-shell",
        "pnpm": "--dir -C --filter -F --filter-prod --reporter --loglevel --workspace-concurrency",
        "yarn bun": "--cwd --filter -F --include --exclude --from -j --jobs",
        "turbo lerna nx": "--filter -F --scope --ignore --concurrency --cache-dir --log-order --output-logs",
        "make": "-C --directory -f --file --makefile -I -o -W",
        "just": "-f --justfile -d --working-directory --shell --color",
        "rake": "-f --rakefile -C --directory -I -r",
        "composer": "-d --working-dir",
        "go git ninja": "-C -c",
        "cargo": "--color --config -Z -C",
        "uv poetry pdm": "--directory --project -C -P -p --cache-dir --config-file --color",
        "hatch pixi": "-e --env --environment",
        "tox": "-c --conf -e -m -x --override --workdir --root --installpkg --result-json --runner --discover",
        "nox": "-f --noxfile -db --default-venv-backend -fb --force-venv-backend --envdir --report -k --keywords",
    }.items()
    for name in names.split()
}
